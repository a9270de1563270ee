"""Settings that the commands and Python share. Nothing here is slow to import."""

import re
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from ratinglab.data.settings import ReadSettings
from ratinglab.settings import Settings


class WithPaths(Settings):
    """A shell may leave the `~` in `output=~/model` as it is."""

    @field_validator("*")
    @classmethod
    def _at_home(cls, value: object) -> object:
        return value.expanduser() if isinstance(value, Path) else value


class Ranking(Settings):
    """How many items to recommend, and among which."""

    top: int = Field(10, ge=1)
    min_ratings: int = Field(1, ge=1)


class Registration(Settings):
    """A place in MLflow's registry. Its rules are checked here, so that no fit is made in vain."""

    name: str | None = Field(None, max_length=256)
    alias: str | None = Field(None, max_length=255)

    @field_validator("name")
    @classmethod
    def _addressable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"\w[\w. -]*", name):
            raise ValueError("must be made of letters, digits, spaces and . _ -")
        return name

    @field_validator("alias")
    @classmethod
    def _not_a_version(cls, alias: str | None) -> str | None:
        if alias is not None and not re.fullmatch(r"(?i)(?!(latest|v\d+)$)[\w-]+", alias):
            raise ValueError(
                "must be made of letters, digits, _ and -, and not be latest or like v1"
            )
        return alias

    @model_validator(mode="after")
    def _alias_of_a_name(self) -> Self:
        if self.alias and not self.name:
            raise ValueError(f"alias={self.alias} needs name=, the registered model's name")
        return self


class ReadInput(ReadSettings):
    prefix: ClassVar[str] = "read_input."


class ReadRatings(ReadSettings):
    prefix: ClassVar[str] = "read_ratings."


class _NoSettings(ReadSettings):
    """From Python and over HTTP there are no reading settings to point to."""

    def advice(self, *settings: str) -> str:
        if any(setting.startswith("not_rated") for setting in settings):
            return "leave it out"
        return "give a data frame whose columns are named user and item, or item and rating"


FROM_PYTHON = _NoSettings()
