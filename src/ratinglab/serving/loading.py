"""Finding an exported model, in a folder or in MLflow's registry."""

from pathlib import Path
from typing import TYPE_CHECKING

from ratinglab.serving import storage
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.serving.recommender import Recommender


def load(source: Path | str, workspace: Path | str = ".") -> "Recommender":
    """The model in a folder, or at `models:/NAME@ALIAS` or `models:/NAME/VERSION`.

    An export may hold the code of its model, which loading runs: load only what you trust.

    Args:
        workspace: Whose MLflow database holds the registry, unless MLFLOW_TRACKING_URI is set.
    """
    if not str(source).startswith("models:/"):
        return storage.read(Path(source).expanduser())
    from ratinglab.tracking.registry import fetch
    from ratinglab.tracking.store import Store

    return storage.read(fetch(Store.open(Workspace(Path(workspace).absolute())), str(source)))
