"""The neural model of Paul Nguyen's comparison on anime ratings."""

from typing import TYPE_CHECKING

from pydantic import Field

from ratinglab.models.base import GradientModel, Width
from ratinglab.models.stack import stack_layers, through_stack

if TYPE_CHECKING:
    from ratinglab.training.network import Embedded, Network, Tensor


class Mlp(GradientModel):
    """`[drop(p), drop(q)]` through hidden layers as wide as their input, then one unit.

    A sigmoid spreads that unit over the rating scale. Trained on squared error.
    """

    embedding: Width = 32
    depth: int = Field(1, ge=0, le=64)  # hidden layers

    def layers(self) -> dict[str, tuple[int, int]]:
        return stack_layers(2 * self.embedding, [2 * self.embedding] * self.depth)

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        inputs = net.drop(user.vector), net.drop(item.vector)
        return net.squash(through_stack(net, self.depth, *inputs))
