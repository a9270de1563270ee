"""From settings to a `Prepared` folder, made once for each content and reused after that."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ratinglab.data.atomic import exclusively, staged
from ratinglab.data.prepared import Contents, Prepared
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.data.sources import Source, fetch, titles_file
from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


def prepare(
    dataset: DatasetSettings,
    split: SplitSettings,
    workspace: Workspace,
    *,
    frame: "pd.DataFrame | None" = None,
    versioned: bool = False,
    notify: Callable[[str], None] = print,
) -> Prepared:
    """Fetch, read, clean and split a dataset, unless the workspace already holds the result.

    Args:
        frame: Ratings to use in place of a file, with `DatasetSettings(name="file")`.
        versioned: Put the result in `workspace.splits`, which DVC versions.
        notify: Receives news of a download. The summary is left for the caller to print.
    """
    if frame is not None:
        if dataset.name != "file" or dataset.path:
            raise UserError("a data frame takes the place of a file: use dataset=file, and no path")
        contents = _build(frame, dataset, split, workspace)
        key = digest_of(dict(contents.facts), dict(contents.texts), _code_digest())
        return _find_or_store(key, lambda: contents, workspace, versioned)

    source = fetch(dataset, workspace, notify)
    key = _key(source, dataset, split)
    found = _find_or_store(
        key, lambda: _build(source, dataset, split, workspace), workspace, versioned
    )
    return replace(found, source=source.origin)


def _build(
    source: "Source | pd.DataFrame",
    dataset: DatasetSettings,
    split: SplitSettings,
    workspace: Workspace,
) -> Contents:
    from ratinglab.data import build  # it imports pandas and Arrow, and a repeat needs neither

    if isinstance(source, Source):
        return build.from_source(source, dataset, split)
    return build.from_frame(source, titles_file(dataset, workspace), dataset, split)


def _key(source: Source, dataset: DatasetSettings, split: SplitSettings) -> str:
    """A digest of all that decides the folder's bytes. Where the files lie does not."""
    files = [
        file and [file.path.name, file.member, source.checksums[file.path]]
        for file in (source.ratings, source.titles)
    ]
    settings = dataset.model_dump(exclude={"path", "titles"}), split.model_dump()
    given = bool(dataset.path), bool(dataset.titles), dataset.titles == "none", source.official
    return digest_of(source.name, files, settings, given, _code_digest())


@cache
def _code_digest() -> str:
    modules = sorted(Path(__file__).parent.rglob("*.py"))
    return digest_of(*(module.read_text(encoding="utf-8") for module in modules))


def _find_or_store(
    key: str, build: Callable[[], Contents], workspace: Workspace, versioned: bool
) -> Prepared:
    public, private = workspace.splits / key, workspace.state / "splits" / key
    places = [public] if versioned else [public, private]
    if found := _find(places):
        return found
    with exclusively(workspace, "splits"):
        if found := _find(places):  # another command made it while this one waited
            return found
        contents = build()
        with staged(places[-1]) as partial:
            contents.write(partial)
            shutil.rmtree(places[-1], ignore_errors=True)  # a damaged copy
    return Prepared.open(places[-1])


def _find(places: list[Path]) -> Prepared | None:
    for folder in places:
        try:
            prepared = Prepared.open(folder)
        except UserError:
            continue
        if prepared.intact():
            return prepared
    return None
