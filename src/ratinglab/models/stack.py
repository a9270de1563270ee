"""Hidden layers that end in one unit: the part that `double` and `mlp` share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratinglab.training.network import Network, Tensor


def stack_layers(inputs: int, hidden: Sequence[int]) -> dict[str, tuple[int, int]]:
    """The shapes of the layers that `through_stack` applies."""
    names = [f"hidden_{number}" for number in range(len(hidden))]
    return dict(zip([*names, "output"], pairwise([inputs, *hidden, 1]), strict=True))


def through_stack(net: "Network", depth: int, *inputs: "Tensor") -> "Tensor":
    """`h = drop(f(W h + c))` for each hidden layer, then `w·h + b`."""
    for number in range(depth):
        inputs = (net.drop(net.activate(net.dense(f"hidden_{number}", *inputs))),)
    return net.dense("output", *inputs)
