"""Cleaned and split ratings on disk. Workers map them into memory, so all share one copy."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ratinglab.data.rows import Rows
from ratinglab.digest import digest_of
from ratinglab.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"


class Role(IntEnum):
    """What a rating is used for in one fold."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class Prepared:
    """A dataset and its split. Rows are sorted by user, then by item.

    Attributes:
        source: Where the ratings came from: a URL, or the path as typed. The folder records no
            path, so after `open` a local file is given by its name alone.
        data_digest: Of the ids, ratings and scale. Neither the file's form, its row order nor its
            times change it.
        split_digest: Of the data and of every row's role in every fold.
        summary: The lines that tell the user how the file was read, cleaned and split.
        counts: The numbers in the summary, by name.
        checksums: A digest of each stored file, by name.
    """

    folder: Path
    name: str
    source: str
    data_digest: str
    split_digest: str
    scale: tuple[float, float]
    folds: int
    summary: list[str]
    counts: dict[str, int]
    checksums: dict[str, str]

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        """Read the manifest. Arrays, ids and titles are loaded when first used."""
        folder = Path(folder)
        try:
            facts = json.loads((folder / MANIFEST).read_bytes())
            if (found := facts.pop("format")) > FORMAT:
                raise UserError(
                    f"{folder} has format {found}, but this version reads up to {FORMAT}: "
                    "upgrade ratinglab"
                )
            return cls(folder=folder, **{**facts, "scale": tuple(facts["scale"])})
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(f"{folder} does not hold a prepared split: {error}") from None

    @cached_property
    def rows(self) -> Rows:
        user, item, rating = map(self._array, ("user", "item", "rating"))
        return Rows(user, item, rating, self.counts["users"], self.counts["items"])

    def roles(self, fold: int) -> NDArray[np.int8]:
        """Each row's `Role` in a fold, counted from 0."""
        if not 0 <= fold < self.folds:
            raise IndexError(f"fold must be from 0 to {self.folds - 1}, not {fold}")
        return np.asarray(self._array("roles")[fold])

    @cached_property
    def user_ids(self) -> list[str]:
        return self._texts("user_ids")

    @cached_property
    def item_ids(self) -> list[str]:
        return self._texts("item_ids")

    @cached_property
    def titles(self) -> list[str] | None:
        """A title for each of `item_ids` ("" where it has none), or None without any titles."""
        return self._texts("titles") if "titles.json" in self.checksums else None

    def intact(self) -> bool:
        """Whether every file is still as it was written."""
        try:
            return all(
                _checksum(self.folder / name) == sum_ for name, sum_ in self.checksums.items()
            )
        except (OSError, ValueError):
            return False

    def _array(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))

    def _texts(self, name: str) -> list[str]:
        return list(json.loads((self.folder / f"{name}.json").read_bytes()))


@dataclass(frozen=True)
class Contents:
    """What a `Prepared` folder will hold: arrays and lists of text by name, and its fields."""

    arrays: Mapping[str, NDArray[Any]]
    texts: Mapping[str, list[str]]
    facts: Mapping[str, Any]

    def write(self, folder: Path) -> None:
        """Create `folder`. Equal contents give equal bytes."""
        folder.mkdir()
        for name, array in self.arrays.items():
            with (folder / f"{name}.npy").open("wb") as stream:  # np.save hides why a write failed
                npy.write_array_header_1_0(stream, npy.header_data_from_array_1_0(array))
                stream.write(array.data)
        for name, text in self.texts.items():
            (folder / f"{name}.json").write_bytes(json.dumps(text).encode())
        checksums = {path.name: _checksum(path) for path in folder.iterdir()}
        manifest = {"format": FORMAT, **self.facts, "checksums": checksums}
        (folder / MANIFEST).write_bytes(json.dumps(manifest, indent=2, sort_keys=True).encode())


def _checksum(path: Path) -> str:
    return digest_of(np.memmap(path, mode="r"))
