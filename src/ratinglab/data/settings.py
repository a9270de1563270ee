"""The `dataset.*` and `split.*` settings."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from ratinglab.settings import Settings

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "::": "::"}

Share = Annotated[float, Field(gt=0, lt=1)]
Minimum = Annotated[int, Field(ge=1)]


class ReadSettings(Settings):
    """How to read a table. Whatever is left out is told from the file.

    A column is given by its name, or by its position counted from 1.
    """

    prefix: ClassVar[str] = "dataset."  # what a user types before these keys, for messages

    user_column: str | None = None
    item_column: str | None = None
    rating_column: str | None = None
    time_column: str | None = None  # "none" ignores the file's times
    separator: str | None = None
    header: bool | None = None
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    quotes: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    time_format: str | None = None
    not_rated: tuple[str, ...] | None = None

    @field_validator("not_rated", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | int | float) else given

    @field_validator("separator")
    @classmethod
    def _one_separator(cls, given: str | None) -> str | None:
        given = "tab" if given == r"\t" else given
        if given is None or given in SEPARATORS:
            return given
        if len(given) != 1 or not given.isascii() or given in '"\r\n\0':
            raise ValueError(f"must be one character or one of {', '.join(SEPARATORS)}")
        return given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        try:
            "a".encode(given or "utf-8")
        except LookupError:
            raise ValueError("must name an encoding, such as utf-8, cp1252 or utf-16-le") from None
        return given

    @field_validator("time_format")
    @classmethod
    def _strptime_codes(cls, given: str | None) -> str | None:
        codes = re.findall("%(.?)", (given or "").replace("%%", ""))
        known = set(codes) <= set("aAbBdfHIjmMpSyYzZ") and len(set(codes)) == len(codes)
        if given is not None and not (codes and known):
            raise ValueError("must be a strptime format, such as '%d/%m/%Y %H:%M'")
        return given

    def advice(self, *settings: str) -> str:
        """The end of a message that tells the user what to set."""
        return "set " + " and ".join(self.prefix + setting for setting in settings)

    def column(self, field: str) -> str | None:
        """The column that was set for `field` (user, item, rating or time), if any."""
        return getattr(self, f"{field}_column", None)


class DatasetSettings(ReadSettings):
    """Which ratings to use, and which of them to keep."""

    name: Literal["ml-100k", "ml-1m", "ml-10m", "ml-20m", "ml-25m", "ml-32m", "anime", "file"] = (
        "ml-100k"
    )
    path: Annotated[str, Field(min_length=1)] | None = None
    titles: Annotated[str, Field(min_length=1)] | None = None  # a file, or "none"
    scale: tuple[float, float] | None = None
    min_item_ratings: Minimum | None = None
    min_user_ratings: Minimum | None = None

    @field_validator("scale", mode="before")
    @classmethod
    def _two_ends(cls, given: Any) -> Any:
        if given is not None and not (isinstance(given, list | tuple) and len(given) == 2):
            raise ValueError("must be [lowest,highest], such as [1,5]")
        return given

    @field_validator("scale")
    @classmethod
    def _rising(cls, given: tuple[float, float] | None) -> tuple[float, float] | None:
        if given and given[0] >= given[1]:
            raise ValueError("must be [lowest,highest], with the lowest below the highest")
        return given


class SplitSettings(Settings):
    """How each user's ratings are divided.

    Attributes:
        folds: Under kfold only; 5 unless set.
        test: Under holdout and temporal only: the scored share, 0.2 unless set.
        validation: Under kfold, a share of the ratings outside the scored fold (0.1 unless set).
            Otherwise a share of all ratings (0.15 unless set).
        seed: Decides the split, and nothing else. Under temporal it only orders equal times.
    """

    name: Literal["kfold", "holdout", "temporal"] = "kfold"
    folds: Annotated[int, Field(ge=2, le=50)] | None = None
    test: Share | None = None
    validation: Share = 0.1
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_kind(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        given = {key: value for key, value in values.items() if value is not None}
        if given.get("name", "kfold") == "kfold":
            return {"folds": 5, **given}
        return {"test": 0.2, "validation": 0.15, **given}

    @model_validator(mode="after")
    def _only_what_applies(self) -> Self:
        stray = "test" if self.name == "kfold" else "folds"
        if (value := getattr(self, stray)) is not None:
            raise ValueError(f"split.{stray}={value} does not apply to split={self.name}")
        if self.test and self.test + self.validation >= 1:
            raise ValueError(
                f"split.test={self.test} and split.validation={self.validation} "
                "leave nothing to train on: their sum must be below 1"
            )
        return self
