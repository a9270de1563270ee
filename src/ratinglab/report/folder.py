"""Writing a report's folder, so that nothing of an earlier report stays and nothing else goes."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace

FORMAT = 1
MANIFEST = ".report.json"  # {"format", "files"}: what the last report wrote here


def default_folder(workspace: Workspace, experiment: str) -> Path:
    """`reports/NAME`. A name that is no plain folder name is made one, and kept distinct."""
    plain = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[. ]+|[. ]+$', "_", experiment)[:48]
    if plain != experiment:
        plain += f"-{digest_of(experiment)[:8]}"
    return workspace.reports / plain


def write_folder(folder: Path, files: Mapping[str, bytes], own: bool) -> None:
    """Replace the report in `folder`. Unless the folder is our `own`, replace nothing else."""
    try:
        earlier = _listed(folder)
        taken = [name for name in files if name not in earlier and (folder / name).exists()]
        if taken and not own:
            raise UserError(
                f"{folder / taken[0]} exists and is no part of an earlier report; "
                "move it or choose another output="
            )
        folder.mkdir(parents=True, exist_ok=True)
        # Listed first and removed next: an interruption leaves no stray file and no mixture.
        _list(folder, earlier | set(files))
        for name in earlier | set(files):
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        _list(folder, set(files))
    except OSError as error:
        raise UserError(f"cannot write the report to {folder}: {error.strerror}") from error


def _listed(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    if not manifest.exists():
        return set()
    try:
        content = json.loads(manifest.read_bytes())
        if content["format"] > FORMAT:
            raise UserError(f"{folder} holds a report by a newer ratinglab; upgrade, or remove it")
        return set(content["files"]) & {path.name for path in folder.iterdir()}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{manifest} is damaged; remove the report in {folder}") from error


def _list(folder: Path, names: set[str]) -> None:
    content = json.dumps({"format": FORMAT, "files": sorted(names)}, indent=2)
    (folder / MANIFEST).write_text(content + "\n", encoding="utf-8")
