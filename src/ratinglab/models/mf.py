"""Matrix factorization, after Simon Funk."""

from typing import TYPE_CHECKING

from ratinglab.models.base import GradientModel, Width

if TYPE_CHECKING:
    from ratinglab.training.network import Embedded, Network, Tensor


class MF(GradientModel):
    """`drop(p)·drop(q)`, plus `mu + bu + bi` with `biases`. Trained on squared error."""

    embedding: Width = 64
    biases: bool = True

    uses = GradientModel.uses - {"activation"}

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        affinity = net.dot(net.drop(user.vector), net.drop(item.vector))
        return affinity + net.mean + user.bias + item.bias if self.biases else affinity
