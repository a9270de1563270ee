"""Outputs appear whole or not at all, and replace only an earlier output of their own kind."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ratinglab.errors import UserError
from ratinglab.serving.storage import CODE, DATA, MANIFEST

_MLFLOW = {"MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt"}
_EXAMPLES = {"input_example.json", "serving_input_example.json"}
_EXPORTED = {CODE, DATA, *_MLFLOW, *_EXAMPLES}

PARQUET = ".parquet"
_CSV = (".csv", ".txt", "")


def check_file(file: Path, columns: set[str], inputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input, or over a file with other `columns` (titles aside)."""
    if file.suffix.lower() not in (*_CSV, PARQUET):
        raise UserError(f"output={file}: the name must end in .csv or .parquet")
    if not file.exists():
        return
    if not file.is_file():
        raise UserError(f"output={file} is not a file; without output=, CSV goes to the screen")
    if any(path and path.exists() and file.samefile(path) for path in inputs):
        raise UserError(f"output={file} is also an input; choose another")
    if file.stat().st_size and _columns(file) - {"title"} != columns:
        raise UserError(
            f"output={file} exists and is not an earlier output of this command; "
            "move it or choose another"
        )


def _columns(file: Path) -> set[str]:
    if file.suffix.lower() != PARQUET:
        with file.open(encoding="utf-8", errors="replace") as stream:
            return set(stream.readline(200).rstrip().split(","))
    import pyarrow.parquet

    try:
        return set(pyarrow.parquet.read_schema(file).names)
    except pyarrow.ArrowException:
        return set()


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a place where an export would take the place of anything that is worth keeping."""
    if not folder.exists():
        parent = next(parent for parent in folder.absolute().parents if parent.exists())
        if not parent.is_dir():
            raise UserError(f"cannot write {folder}, as {parent} is not a folder")
        return
    if folder.is_dir() and not any(folder.iterdir()):
        return
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} exists and is not an exported model; choose another folder")
    if not overwrite:
        raise UserError(f"{folder} already holds a model; overwrite=true replaces it")
    if others := sorted({path.name for path in folder.iterdir()} - _EXPORTED - {".DS_Store"}):
        raise UserError(f"{folder / others[0]} is no part of the exported model; move it first")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path at which to make a file or folder. It becomes `target` if the block succeeds."""
    place = target.resolve()
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ratinglab-", dir=place.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            yield new
            try:
                if place.is_dir():  # A folder that holds anything cannot be replaced in one step.
                    place.rename(old)
                new.replace(place)
            finally:
                if old.exists() and not place.exists():
                    old.rename(place)
    except OSError as error:
        raise UserError(f"cannot write {target}: {error.strerror or error}") from error
