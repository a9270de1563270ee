"""The settings that decide how a model is trained. Nothing here imports TensorFlow."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ratinglab.models.base import Model
from ratinglab.settings import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]
Penalty = Annotated[float, Field(ge=0)]
Protocol = Literal["heldout", "paper"]

# (scale, alpha) in `scale * (x if x > 0 else alpha * (exp(x) - 1))`.
CURVES = {
    "relu": (1.0, 0.0),
    "elu": (1.0, 1.0),
    "selu": (1.0507009873554805, 1.6732632423543772),
}


class DropoutRates(Settings):
    """What the levels `dropout=low` and `dropout=high` stand for."""

    low: Rate = 0.2
    high: Rate = 0.5


class Activation(Settings):
    """An activation, with the choices that usually go with it."""

    name: Literal["relu", "elu", "selu"] = "relu"
    init: Literal["normal", "lecun"] = "normal"
    dropout_kind: Literal["inverted", "alpha"] = "inverted"
    l2: Penalty = 0.0  # on the dense layers' weights and biases
    # Only the rate that a trial resolves to is part of it.
    dropout_rates: DropoutRates = Field(DropoutRates(), exclude=True)


class Optimizer(Settings):
    name: str
    lr: float = Field(gt=0)


class Sgd(Optimizer):
    momentum: Rate = 0.0


class AdamW(Optimizer):
    weight_decay: Penalty = 0.01


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": Sgd,
    "adam": Optimizer,
    "rmsprop": Optimizer,
    "adamw": AdamW,
}


class Train(Settings):
    """The loop's settings."""

    epochs: int = Field(ge=1, le=100_000)
    patience: int = Field(ge=1)
    batch_size: int = Field(ge=1, le=1 << 20)
    l2: Penalty  # on embeddings and their biases; the protocol says over which rows
    monitor: Literal["mae", "rmse"] = "mae"
    schedule: Literal["constant", "linear"] = "constant"
    clip: float | None = Field(None, gt=0)  # the largest global norm of a gradient


@dataclass(frozen=True)
class Recipe:
    """A model and how to train it. Groups that the model does not use keep their defaults."""

    model: Model
    protocol: Protocol = "heldout"
    seed: int = 0
    activation: Activation = Activation()  # noqa: RUF009 (frozen)
    dropout: float = 0.0
    optimizer: Optimizer | None = None
    train: Train | None = None
