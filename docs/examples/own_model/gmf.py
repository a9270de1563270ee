"""Generalised matrix factorization: the dot product, with a learnt weight for each coordinate."""

from ratinglab.models.base import GradientModel


class Gmf(GradientModel):
    """`mu + bu + bi + w·drop(p * q) + b`, trained on squared error."""

    biases: bool = True  # a field is a setting: model.biases=false

    uses = GradientModel.uses - {"activation"}

    def layers(self):
        return {"output": (self.embedding, 1)}

    def formula(self, net, user, item):
        rating = net.mean + net.dense("output", net.drop(user.vector * item.vector))
        return rating + user.bias + item.bias if self.biases else rating
