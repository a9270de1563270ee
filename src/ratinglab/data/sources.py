"""From a dataset's settings to the local files that hold its ratings and titles."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ratinglab.data import catalog
from ratinglab.data.downloads import checksum, download
from ratinglab.data.files import File, check_size, reading
from ratinglab.data.settings import DatasetSettings
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace

_TABLE = r"\.(csv|tsv|txt|dat|parquet|jsonl|json|xlsx)(\.gz)?"
_RATINGS = re.compile(rf"ratings?{_TABLE}|u\.data|.+\.inter", re.IGNORECASE)
_TITLES = re.compile(rf"(movies?|anime|items|titles){_TABLE}|.+\.item", re.IGNORECASE)
_NOT_DATA = re.compile(r"(.*/)?(\.|~\$|__MACOSX/|readme|licen[cs]e).*", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A dataset's local files.

    Attributes:
        name: The dataset's name or, for `file`, that of the path without its extensions.
        origin: The URL that they came from, or the path as typed.
        checksums: Of each file on disk when it was found: md5 for a GroupLens download, as that is
            what they publish, and otherwise sha256.
        official: Whether they are known to be the publisher's own.
    """

    name: str
    ratings: File
    titles: File | None
    origin: str
    checksums: dict[Path, str]
    official: bool

    def check_unchanged(self) -> None:
        """Refuse what was read from files that no longer have the checksums it is filed under."""
        for path, before in self.checksums.items():
            with reading(path.name):
                if checksum(path, "md5" if len(before) == 32 else "sha256") != before:
                    raise UserError(f"{path.name} changed while it was being read: try again")


def fetch(
    dataset: DatasetSettings, workspace: Workspace, notify: Callable[[str], None] = print
) -> Source:
    """Find the dataset's files, downloading them if need be. No existing file is ever changed."""
    checksums: dict[Path, str] = {}
    with reading(dataset.path or dataset.name):
        if dataset.path is None and dataset.name in catalog.ARCHIVES:
            checksums = download(dataset.name, workspace, notify)
            path = next(iter(checksums))
            origin = catalog.ARCHIVES[dataset.name].url
            origin = catalog.WHEEL_URL if dataset.name == "ml-100k" else origin
        else:
            origin = dataset.path or _usual_place(dataset, workspace)
            path = existing("dataset.path", origin, workspace)
        ratings, titles = _choose(path, dataset.name)
        official = bool(checksums) or _is_official(dataset.name, ratings.path)
        if dataset.path is None and dataset.name == "ml-100k":
            titles = File(list(checksums)[1])
        if dataset.titles:
            titles = titles_file(dataset, workspace)
        for file in filter(None, [ratings, titles]):
            if file.path not in checksums:
                check_size(file.name, size=file.path.stat().st_size)
                checksums[file.path] = checksum(file.path)
    if dataset.name == "ml-100k" and checksums[ratings.path] == catalog.ML_100K["u.data"]:
        official = True
    name = _stem(Path(origin).name or ratings.name) if dataset.name == "file" else dataset.name
    return Source(name, ratings, titles, origin, checksums, official)


def titles_file(dataset: DatasetSettings, workspace: Workspace) -> File | None:
    """The file that `dataset.titles` names, if it names one."""
    if dataset.titles is None or dataset.titles == "none":
        return None
    return only_table(existing("dataset.titles", dataset.titles, workspace), _TITLES)


def only_table(path: Path, usual: re.Pattern[str] = _RATINGS) -> File:
    """The file at `path`, or in a folder or zip the only one, or the only one with a usual name."""
    with reading(path.name):
        files = _contents(path)
    named = [file for file in files if usual.fullmatch(file.name)]
    untitled = [file for file in files if not _TITLES.fullmatch(file.name)]
    for candidates in (files, named, untitled):
        if len(candidates) == 1:
            return candidates[0]
    if not files:
        raise UserError(f"{path.name} holds no files to read")
    listed = ", ".join(file.member or file.name for file in (named or files)[:8])
    way = "give the path of one" if path.is_dir() else "unpack it and give the path of one"
    raise UserError(f"cannot tell which file of {path.name} to read ({listed}): {way}")


def _choose(path: Path, dataset: str) -> tuple[File, File | None]:
    """The ratings at `path`, and the titles that came with them, if there is no doubt which."""
    file = only_table(path).path
    ratings = only_table(file)  # a folder's file may be a zip in its turn
    near = _contents(file)
    if not ratings.member and (dataset != "file" or path.is_dir()):
        near = _contents(file.parent)
    titles = [other for other in near if other != ratings and _TITLES.fullmatch(other.name)]
    if dataset != "file":
        titles = [other for other in titles if ("anime" in other.name) == (dataset == "anime")]
    return ratings, titles[0] if len(titles) == 1 else None


def _contents(path: Path) -> list[File]:
    """The files in a folder or zip, without read-mes and hidden files; or the file itself."""
    if path.is_dir():
        children = sorted(child for child in path.iterdir() if not _NOT_DATA.fullmatch(child.name))
        if len(children) == 1 and children[0].is_dir() and not children[0].is_symlink():
            return _contents(children[0])
        return [File(child) for child in children if child.is_file()]
    with path.open("rb") as stream:
        if stream.read(4) != b"PK\x03\x04":
            return [File(path)]
    with zipfile.ZipFile(path) as archive:
        members = sorted(entry.filename for entry in archive.infolist() if not entry.is_dir())
    if "[Content_Types].xml" in members:  # a workbook is a zip too
        return [File(path)]
    return [
        File(path, member)
        for member in members
        if not _NOT_DATA.fullmatch(member.removeprefix("./"))
    ]


def _usual_place(dataset: DatasetSettings, workspace: Workspace) -> str:
    if dataset.name == "file":
        raise UserError("dataset=file needs dataset.path=, the file that holds the ratings")
    if not (workspace.data / dataset.name).exists():
        raise UserError(
            f"dataset=anime needs a Kaggle account to download: get it from {catalog.ANIME_URL}, "
            "then put it in data/anime/ or give dataset.path="
        )
    return f"{workspace.data.name}/{dataset.name}"


def existing(key: str, typed: str, workspace: Workspace) -> Path:
    path = workspace.root / Path(typed).expanduser()
    if "://" in typed:
        raise UserError(f"{key}={typed}: must be a local file, so download it first")
    if not path.exists():
        raise UserError(f"{key}={typed}: there is no such file or folder (looked for {path})")
    if not (path.is_file() or path.is_dir()):
        raise UserError(f"{key}={typed}: must be a file or folder, not a pipe or device")
    return path


def _stem(name: str) -> str:
    return re.sub(r"(?<=.)(\.[a-z]+)?(\.(gz|bz2|xz|zip))?$", "", name, flags=re.IGNORECASE)


def _is_official(name: str, path: Path) -> bool:
    archive = catalog.ARCHIVES.get(name)
    return bool(archive and zipfile.is_zipfile(path) and checksum(path, "md5") == archive.md5)
