"""The double-layer network of Sakketou and Ampazis (2019), at any depth."""

from typing import TYPE_CHECKING

from pydantic import Field

from ratinglab.models.base import GradientModel, Width
from ratinglab.models.stack import stack_layers, through_stack

if TYPE_CHECKING:
    from ratinglab.training.network import Embedded, Network, Tensor


class Double(GradientModel):
    """`h = drop(f(W[p, q] + c))`, then `drop(f(w·h + b)) + bu + bi`, trained on squared error."""

    embedding: Width = 100
    hidden: Width = 128  # units in each hidden layer
    depth: int = Field(1, ge=1, le=64)  # hidden layers

    def layers(self) -> dict[str, tuple[int, int]]:
        return stack_layers(2 * self.embedding, [self.hidden] * self.depth)

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        output = through_stack(net, self.depth, user.vector, item.vector)
        return net.drop(net.activate(output)) + user.bias + item.bias
