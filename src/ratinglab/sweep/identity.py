"""A trial's identity: a digest of everything that decides its result."""

import inspect
import marshal
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ratinglab.data.prepared import Prepared
from ratinglab.digest import digest_of
from ratinglab.models.base import Model
from ratinglab.sweep.trial import Trial
from ratinglab.workspace import PACKAGE


@dataclass(frozen=True)
class Job:
    """A trial with its data at hand."""

    trial: Trial
    data: Prepared
    identity: str

    @classmethod
    def of(cls, trial: Trial, data: Prepared) -> "Job":
        # The digests speak for the data and the split, wherever and however the file was saved.
        settings = {k: v for k, v in trial.config().items() if k not in ("dataset", "split")}
        code = training_code(), model_code(type(trial.recipe.model))
        return cls(trial, data, digest_of(settings, data.data_digest, data.split_digest, code))


@cache
def training_code() -> str:
    """A digest of the engine and the shipped models."""
    files = [file for name in ("models", "training") for file in (PACKAGE / name).rglob("*.py")]
    return digest_of(*(file.read_text(encoding="utf-8") for file in sorted(files)))


@cache
def model_code(model: type[Model]) -> str | None:
    """A digest of a user's own model; None for a shipped one, which `training_code` covers."""
    own = own_classes(model)
    return digest_of(*map(_source, own)) if own else None


def own_classes(model: type[Model]) -> list[type[Model]]:
    """The classes in a model's ancestry that a user wrote."""
    return [
        kind
        for kind in model.__mro__
        if issubclass(kind, Model) and not kind.__module__.startswith("ratinglab.")
    ]


def _source(kind: type) -> bytes:
    if file := getattr(inspect.getmodule(kind), "__file__", None):
        return Path(file).read_bytes()
    # Defined in a notebook or at a prompt, where there is no file to read.
    methods = filter(inspect.isfunction, vars(kind).values())
    return b"".join(marshal.dumps(method.__code__) for method in methods)
