"""A trial: one recipe on one split of one dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.training.recipe import Recipe


@dataclass(frozen=True)
class Trial:
    dataset: DatasetSettings
    split: SplitSettings
    recipe: Recipe
    dropout_level: str  # as typed: none, low, high or a number
    chosen: tuple[str, ...] = ()  # the keys that a command line or a study set

    def config(self) -> dict[str, Any]:
        """Every resolved setting that applies to this trial, nested as in the YAML files."""
        recipe = self.recipe
        groups = {
            "dataset": self.dataset,
            "split": self.split,
            "model": recipe.model,
            "activation": recipe.activation if "activation" in recipe.model.uses else None,
            "optimizer": recipe.optimizer,
            "train": recipe.train,
        }
        config: dict[str, Any] = {
            key: group.model_dump(mode="json", exclude_none=True)
            for key, group in groups.items()
            if group is not None
        }
        if "dropout" in recipe.model.uses:
            config["dropout"] = {"name": self.dropout_level, "rate": recipe.dropout}
        return config | {"protocol": recipe.protocol, "seed": recipe.seed}

    def params(self) -> dict[str, str]:
        """The same, under the keys that users type."""
        return {key: _typed(value) for key, value in flattened(self.config())}

    def name(self) -> str:
        """Such as `double selu adam dropout=low lr=0.002`."""
        params = self.params()
        words = [params.pop(key) for key in ("model", "activation", "optimizer") if key in params]
        for key in dict.fromkeys(("dropout", *self.chosen)):
            if key == "dataset.path" and key in params:
                words.append(PurePath(params[key]).name)
            elif key in params and (key, params[key]) != ("dataset", "file"):
                label = key.partition(".")[2] if key.startswith(_PLAIN) else key
                words.append(f"{label}={params[key]}")
        return " ".join(words)


# Groups whose settings read unambiguously without the group's name.
_PLAIN = ("model.", "optimizer.", "train.")


@dataclass(frozen=True)
class Sweep:
    """What one command asks for."""

    trials: list[Trial]
    experiment: str = "default"
    workers: int | None = None
    rerun: bool = False
    ray_address: str | None = None  # HOST:PORT or "auto"; None trains on this machine
    command: str = ""
    notices: list[str] = field(default_factory=list)


def flattened(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys with their values. A group's `name` goes under the group's own key."""
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}".removesuffix(".name"), value


def _typed(value: Any) -> str:
    return f"[{','.join(map(_typed, value))}]" if isinstance(value, list) else str(value)
