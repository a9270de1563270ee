"""One composed config becomes one validated trial."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator

from ratinglab.config.composing import Composer
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.errors import UserError
from ratinglab.models.base import GradientModel
from ratinglab.settings import Settings, unknown
from ratinglab.sweep.trial import Trial
from ratinglab.targets import model_class
from ratinglab.training.recipe import OPTIMIZERS, Activation, Protocol, Recipe, Train
from ratinglab.workspace import Workspace

GROUPS = ("dataset", "split", "activation", "optimizer", "model", "protocol", "study")
LEVELS = ("none", "low", "high")
# Trials' names show these settings without their group, which invites typing them so.
_OWNERS = {
    **dict.fromkeys(("lr", "momentum", "weight_decay"), "optimizer"),
    **dict.fromkeys(("embedding", "hidden", "depth"), "model"),
    **dict.fromkeys(Train.model_fields, "train"),
}


class Config(Settings):
    """The keys of conf/config.yaml. The model's and the optimizer's own depend on their names."""

    dataset: DatasetSettings
    split: SplitSettings
    protocol: Protocol
    model: dict[str, Any]
    activation: Activation
    optimizer: dict[str, Any]
    dropout: Any
    train: Train
    seed: int = Field(ge=0, lt=2**32)
    study: dict[str, Any] | None = None
    experiment: str | None = Field(min_length=1, max_length=200)
    workers: int | None = Field(ge=1, le=1024)
    rerun: bool

    @field_validator("dropout")
    @classmethod
    def _level_or_rate(cls, value: Any) -> Any:
        if value in LEVELS or (type(value) in (int, float) and 0 <= value < 1):
            return value
        raise ValueError("must be none, low, high, or a number from 0 up to but excluding 1")


@dataclass
class TrialBuilder:
    """Builds the trials of one command, and keeps track of overrides that applied to none.

    In a sweep, `optimizer.momentum` may suit some trials and not others. It is left out where it
    does not apply, and is a mistake only if it applies nowhere.
    """

    workspace: Workspace
    composer: Composer
    _fitted: set[str] = field(default_factory=set)
    _effective: set[str] = field(default_factory=set)
    _misfits: dict[str, UserError] = field(default_factory=dict)
    _idle: dict[str, str] = field(default_factory=dict)

    def build(self, overrides: dict[str, Any]) -> tuple[Trial, Config]:
        for key in overrides:
            group, _, rest = key.partition(".")
            if group in GROUPS and rest == "name":
                raise UserError(f"{key} cannot be set; write {group}={overrides[key]}")
            if owner := _OWNERS.get(key):
                raise UserError(f"unknown key '{key}' (did you mean {owner}.{key}?)")
        config = Config.parse(self.composer.compose(overrides, GROUPS))
        values = dict(config.model)
        target = model_class(values.pop("_target_", None), self.workspace)
        model = target.parse(self._fitting("model", target, values, overrides), "model")
        if (name := config.optimizer.get("name")) not in OPTIMIZERS:
            raise unknown("optimizer", str(name), OPTIMIZERS)
        kind = OPTIMIZERS[name]
        optimizer = kind.parse(
            self._fitting("optimizer", kind, config.optimizer, overrides), "optimizer"
        )

        unused = GradientModel.uses - model.uses
        for key in overrides:
            if key.partition(".")[0] in unused:
                self._idle[key] = f"{key} has no effect on model={model.name}"
            else:
                self._effective.add(key)

        activation = Activation() if "activation" in unused else config.activation
        rates = {"none": 0.0, **activation.dropout_rates.model_dump()}
        rate = float(rates.get(config.dropout, config.dropout))
        recipe = Recipe(
            model=model,
            protocol=config.protocol,
            seed=config.seed,
            activation=activation,
            dropout=0.0 if "dropout" in unused else rate,
            optimizer=None if "optimizer" in unused else optimizer,
            train=None if "train" in unused else config.train,
        )
        level = config.dropout if config.dropout in LEVELS else f"{rate:.12g}"
        return Trial(config.dataset, config.split, recipe, level, tuple(overrides)), config

    def finish(self) -> list[str]:
        """Refuse keys that no trial has. Returns notices of keys that no trial's model uses."""
        for key, error in self._misfits.items():
            if key not in self._fitted:
                raise error
        return [notice for key, notice in self._idle.items() if key not in self._effective]

    def _fitting(
        self, group: str, kind: type[Settings], values: dict[str, Any], overrides: dict[str, Any]
    ) -> dict[str, Any]:
        """`values` without the overrides that this kind of model or optimizer has no field for."""
        values = dict(values)
        for key in overrides:
            prefix, _, name = key.partition(".")
            if prefix != group or not name:
                continue
            if name in kind.model_fields or name == "_target_":
                self._fitted.add(key)
            else:
                values.pop(name.partition(".")[0], None)
                keys = [f"{group}.{field}" for field in kind.model_fields if field != "name"]
                self._misfits[key] = unknown(f"key of {group}={values['name']}:", key, keys)
        return values
