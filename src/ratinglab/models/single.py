"""The single-layer network of Sakketou and Ampazis (2019), with and without the mean."""

from typing import TYPE_CHECKING

from ratinglab.models.base import GradientModel, Width

if TYPE_CHECKING:
    from ratinglab.training.network import Embedded, Network, Tensor


class Single(GradientModel):
    """`drop(f(w·[p, q, p·q] + b)) + bu + bi`, trained on squared error.

    The activation and the dropout act on the one output value.
    """

    embedding: Width = 100

    def layers(self) -> dict[str, tuple[int, int]]:
        return {"output": (2 * self.embedding + 1, 1)}

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        output = net.dense("output", user.vector, item.vector, self.affinity(net, user, item))
        return net.drop(net.activate(output)) + user.bias + item.bias

    def affinity(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        return net.dot(user.vector, item.vector)


class SingleMean(Single):
    """`drop(f(w·[p, q, p·q + mu] + b)) + bu + bi`, where `mu` is the mean training rating."""

    def affinity(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        return super().affinity(net, user, item) + net.mean
