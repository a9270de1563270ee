"""From `model._target_` to the class that it names."""

import pkgutil
import sys

from ratinglab.errors import UserError
from ratinglab.models.base import GradientModel, Model, SolvedModel
from ratinglab.workspace import Workspace


def model_class(target: object, workspace: Workspace | None = None) -> type[Model]:
    """Import a model's class. A user's own is in a module of the `workspace`."""
    if workspace and (root := str(workspace.root)) not in sys.path:
        sys.path.append(root)
    try:
        found = pkgutil.resolve_name(str(target))
    except Exception as error:  # Importing runs the user's code, which may raise anything.
        raise UserError(f"cannot import model._target_={target}: {error!r}") from error
    if not (isinstance(found, type) and issubclass(found, GradientModel | SolvedModel)):
        raise UserError(f"model._target_={target} is not a GradientModel or a SolvedModel")
    if missing := sorted(found.__abstractmethods__):
        raise UserError(f"model._target_={target} must define {', '.join(missing)}")
    return found
