"""Writing to the workspace so that others see a file or folder whole, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ratinglab.errors import UserError
from ratinglab.workspace import Workspace


@contextmanager
def exclusively(workspace: Workspace, job: str) -> Iterator[None]:
    """Wait until no other command is doing `job`. The lock dies with its process."""
    try:
        workspace.state.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.state / f"{job}.lock"):
            yield
    except OSError as error:
        place = error.filename or workspace.root
        raise UserError(f"cannot write to {place}: {error.strerror or error}") from None


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to create, which becomes `target` if the block succeeds. Use under `exclusively`.

    The staging folder has a fixed name, so the next writer clears what a killed one left.
    """
    staging = target.parent / ".ratinglab-partial"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging / target.name
        (staging / target.name).replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
