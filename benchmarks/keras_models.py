"""The paper's three networks in plain Keras: the benchmarks' baseline and the tests' oracle.

Nothing here comes from ratinglab.
"""

import keras
from keras import layers, ops


class RMSpropAsInKeras2(keras.optimizers.RMSprop):
    """Epsilon outside the root, as when the paper was written."""

    def update_step(self, gradient, variable, learning_rate):
        square = self._velocities[self._get_variable_index(variable)]
        self.assign(square, self.rho * square + (1 - self.rho) * ops.square(gradient))
        self.assign_sub(variable, learning_rate * gradient / (ops.sqrt(square) + self.epsilon))


def make_optimizer(name, lr, momentum=0.0):
    if name == "sgd":
        return keras.optimizers.SGD(lr, momentum)
    return {"adam": keras.optimizers.Adam, "rmsprop": RMSpropAsInKeras2}[name](lr)


def make_network(
    name, activation, *, users, items, mean, dropout=0.0, width=100, hidden=(128,), l2=1e-4
):
    """A model of `[user, item]` with `l2` on its whole tables."""
    user, item = keras.Input((), dtype="int32"), keras.Input((), dtype="int32")

    def normal():
        return keras.initializers.RandomNormal(stddev=0.1)

    def table(label, ids, rows, columns, start):
        penalty = keras.regularizers.L2(l2)
        return layers.Embedding(rows, columns, start, penalty, name=label)(ids)

    def block(label, units, x):
        if activation == "selu":
            x = layers.Dense(units, "selu", kernel_initializer="lecun_normal", name=label)(x)
            return layers.AlphaDropout(dropout)(x)
        x = layers.Dense(
            units,
            activation,
            kernel_initializer=normal(),
            bias_initializer=normal(),
            kernel_regularizer=keras.regularizers.L2(1e-4),
            bias_regularizer=keras.regularizers.L2(1e-4),
            name=label,
        )(x)
        return layers.Dropout(dropout)(x)

    p, q = table("p", user, users, width, normal()), table("q", item, items, width, normal())
    if name == "double":
        x = layers.Concatenate()([p, q])
        for number, units in enumerate(hidden):
            x = block(f"hidden_{number}", units, x)
    else:
        affinity = layers.Dot(axes=1)([p, q])
        x = layers.Concatenate()([p, q, affinity + mean if name == "single_mean" else affinity])
    biases = [table("bu", user, users, 1, "zeros"), table("bi", item, items, 1, "zeros")]
    return keras.Model([user, item], layers.Add()([block("output", 1, x), *biases]))


def compiled_network(recipe, rows, **options):
    """The network and optimizer that `recipe` names, sized for `rows`. `options` go to Keras."""
    network = make_network(
        recipe.model.name,
        recipe.activation.name,
        users=rows.n_users,
        items=rows.n_items,
        mean=float(rows.rating.mean()),
        dropout=recipe.dropout,
    )
    chosen = recipe.optimizer
    optimizer = make_optimizer(chosen.name, chosen.lr, getattr(chosen, "momentum", 0))
    network.compile(optimizer, "mse", **options)
    return network
