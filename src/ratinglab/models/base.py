"""What a model is: settings, the shapes of its weights, and one formula."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from ratinglab.settings import Settings

if TYPE_CHECKING:
    from ratinglab.data.rows import Floats, Rows
    from ratinglab.training.network import Embedded, Network, Tensor

# Models see every dataset's ratings mapped linearly onto this range.
WORKING_SCALE = (1.0, 5.0)

Width = Annotated[int, Field(ge=1, le=16_384)]


@dataclass(frozen=True)
class Weights:
    """Everything that a model has learnt.

    Attributes:
        table: [users + items, width + 1]. Users come first; the last column is the bias.
        mean: The mean training rating, on the working scale.
        dense: Any other arrays, by name. A dense layer is [inputs + 1, units], bias last.
    """

    table: "Floats"
    mean: float
    dense: "dict[str, Floats]" = field(default_factory=dict)


class Model(Settings):
    """A rating predictor. Its fields are the `model.*` settings.

    A user or item without training ratings never reaches the formula: such a pair gets the
    fallback of `ratinglab.training.fallback`.
    """

    name: str

    # The groups of settings that can change this model's result. The rest are left out of its
    # trials, so sweeping them neither repeats work nor suggests an effect.
    uses: ClassVar[frozenset[str]] = frozenset()

    @abstractmethod
    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        """The predicted rating, [..., 1], from `.vector` [..., width] and `.bias` [..., 1].

        It serves training, scoring and serving. Leading axes must be left to broadcast.
        """


class GradientModel(Model):
    """A model that the compiled engine trains by gradient descent."""

    embedding: Width

    uses = frozenset({"activation", "optimizer", "dropout", "train"})

    def layers(self) -> dict[str, tuple[int, int]]:
        """(inputs, units) of each dense layer that the formula names."""
        return {}


class SolvedModel(Model):
    """A model that fits itself. It never stops early, so it gets all training rows."""

    @abstractmethod
    def solve(self, rows: "Rows", seed: int) -> Weights:
        """Fit to `rows`, whose ratings are on the working scale."""

    @abstractmethod
    def memory(self, ratings: int, ids: int) -> int:
        """About how many bytes `solve` needs for so many ratings, and users plus items."""
