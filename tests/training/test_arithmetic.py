"""The engine's weights after many steps, against plain Keras and NumPy."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import settings as settings_of
from hypothesis import strategies as st
from keras_models import make_network, make_optimizer
from support import make_rows, recipe

from ratinglab.data.rows import Rows
from ratinglab.training import batches
from ratinglab.training.engine import Engine
from ratinglab.training.initial import initial_weights

# Three batches of 32 and one of 5. Every batch repeats users and items; some items are never rated.
ROWS = make_rows(users=13, items=60, each=8)[:101]
BATCH, EPOCHS = 32, 6
OPTIMIZERS = {"sgd": (0.02, 0.5), "adam": (0.003, 0), "rmsprop": (0.002, 0)}


def settings(model, activation, optimizer, more):
    lr, momentum = OPTIMIZERS.get(optimizer, (0.01, 0))
    words = [f"model={model} activation={activation} optimizer={optimizer} optimizer.lr={lr}"]
    words += [f"optimizer.momentum={momentum}"] * (optimizer == "sgd")
    words += ["model.hidden=7"] * (model == "double")
    return recipe(" ".join([*words, f"model.embedding=6 train.batch_size={BATCH}", more]))


def start_of(chosen):
    start = initial_weights(chosen.model, chosen.activation.init, ROWS, seed=3)
    if "output" in start.dense:
        start.dense["output"][-1] = 0.02  # Outputs on both sides of the activation's kink.
    return start


def trained(chosen, start):
    engine = Engine(chosen, ROWS, start)
    for _ in range(EPOCHS):
        engine.epoch()
    return engine.weights()


def keras_twin(chosen, start, l2):
    hidden = [units for _, units in chosen.model.layers().values()][:-1]
    network = make_network(
        chosen.model.name,
        chosen.activation.name,
        users=ROWS.n_users,
        items=ROWS.n_items,
        mean=start.mean,
        width=6,
        hidden=hidden,
        l2=l2,
    )
    for name, arrays in as_keras(start).items():
        network.get_layer(name).set_weights(arrays)
    return network


def as_keras(weights):
    users, items = np.split(weights.table, [ROWS.n_users])
    tables = {"p": users[:, :-1], "bu": users[:, -1:], "q": items[:, :-1], "bi": items[:, -1:]}
    dense = {name: [layer[:-1], layer[-1]] for name, layer in weights.dense.items()}
    return {name: [table] for name, table in tables.items()} | dense


def assert_same_weights(weights, network, start):
    assert np.abs(weights.table - start.table).max() > 0.01
    for name, arrays in as_keras(weights).items():
        for ours, theirs in zip(arrays, network.get_layer(name).get_weights(), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-5, err_msg=name)


@pytest.mark.xdist_group("whole-table")
@pytest.mark.parametrize(
    ("model", "optimizer", "activation", "more"),
    [
        *(
            (model, optimizer, activation, "")
            for model in ("single", "single_mean", "double")
            for optimizer in OPTIMIZERS
            for activation in ("relu", "elu", "selu")
        ),
        ("double", "adam", "selu", "model.depth=3"),
    ],
)
def test_whole_table_steps_match_keras_fit(model, optimizer, activation, more):
    chosen = settings(model, activation, optimizer, f"protocol=paper {more}")
    start = start_of(chosen)
    network = keras_twin(chosen, start, l2=1e-4)
    network.compile(make_optimizer(optimizer, *OPTIMIZERS[optimizer]), "mse")
    for _ in range(EPOCHS):
        for at in range(0, len(ROWS), BATCH):
            batch = ROWS[at : at + BATCH]
            network.train_on_batch([batch.user, batch.item], batch.rating)
    assert_same_weights(trained(chosen, start), network, start)


def textbook_step(name, weights, gradient, memory, lr, count):
    """One update in float64, from each method's published form. `memory` is [2, ...]."""
    if name == "sgd":
        memory[0] = OPTIMIZERS["sgd"][1] * memory[0] + gradient
        return weights - lr * memory[0], memory
    if name == "rmsprop":
        memory[0] = 0.9 * memory[0] + 0.1 * gradient**2
        return weights - lr * gradient / (np.sqrt(memory[0]) + 1e-7), memory
    memory[0] = 0.9 * memory[0] + 0.1 * gradient
    memory[1] = 0.999 * memory[1] + 0.001 * gradient**2
    step = memory[0] / (1 - 0.9**count) * np.sqrt(1 - 0.999**count) / (np.sqrt(memory[1]) + 1e-7)
    return weights - lr * (step + (0.3 * weights if name == "adamw" else 0)), memory


@pytest.mark.parametrize(
    ("model", "activation", "optimizer", "more"),
    [
        ("single", "relu", "sgd", ""),
        ("single_mean", "selu", "adam", ""),
        ("double", "elu", "rmsprop", ""),
        (
            "double",
            "selu",
            "adamw",
            "optimizer.weight_decay=0.3 train.schedule=linear train.clip=2",
        ),
    ],
)
def test_row_steps_match_keras_gradients_applied_row_by_row(model, activation, optimizer, more):
    chosen = settings(model, activation, optimizer, f"train.l2=0.05 train.epochs={EPOCHS} {more}")
    start = start_of(chosen)
    network = keras_twin(chosen, start, l2=0.0)
    variables = network.trainable_variables
    memories = [np.zeros((2, *variable.shape)) for variable in variables]

    @tf.function(reduce_retracing=True)
    def gradients(user, item, rating):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((network([user, item])[:, 0] - rating) ** 2) + sum(network.losses)
            for name, ids in {"p": user, "bu": user, "q": item, "bi": item}.items():
                loss += 0.05 * tf.reduce_mean(tf.reduce_sum(network.get_layer(name)(ids) ** 2, 1))
        return [tf.convert_to_tensor(each) for each in tape.gradient(loss, variables)]

    shuffler, count, clipped = np.random.default_rng([chosen.seed, 1]), 0, 0
    for _ in range(EPOCHS):
        shuffled = ROWS[shuffler.permutation(len(ROWS))]
        for at in range(0, len(ROWS), BATCH):
            batch = shuffled[at : at + BATCH]
            found = [each.numpy() for each in gradients(batch.user, batch.item, batch.rating)]
            lr = chosen.optimizer.lr * (1 - count / (4 * EPOCHS) if more else 1)
            count += 1
            if more and (norm := np.sqrt(sum(np.square(each).sum() for each in found))) > 2:
                found, clipped = [each * 2 / norm for each in found], clipped + 1
            touched = {"p": batch.user, "bu": batch.user, "q": batch.item, "bi": batch.item}
            for variable, gradient, memory in zip(variables, found, memories, strict=True):
                weights = variable.numpy()
                for row in set(touched.get(variable.path.split("/")[0], range(len(weights)))):
                    weights[row], memory[:, row] = textbook_step(
                        optimizer, weights[row], gradient[row], memory[:, row], lr, count
                    )
                variable.assign(weights)

    assert bool(clipped) == bool(more)
    assert_same_weights(trained(chosen, start), network, start)


def test_an_epoch_cut_into_chunks_is_the_same_epoch(monkeypatch):
    chosen = settings("single_mean", "selu", "adam", "dropout=high")
    start = start_of(chosen)
    whole = trained(chosen, start)
    monkeypatch.setattr(batches, "CHUNK", 3 * BATCH)
    np.testing.assert_array_equal(trained(chosen, start).table, whole.table)


@settings_of(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=150), st.integers(1, 64), st.booleans())
def test_batches_in_row_order_give_every_rating_its_own_user(users, size, grouped):
    user = np.array(sorted(users) if grouped else users, np.int32)
    rows = Rows(user, np.zeros_like(user), np.ones(len(user), np.float32), 41, 1)
    (laid,) = batches.Feed(rows, size, None).epoch()
    listed = np.take_along_axis(laid.ids.numpy(), laid.run.numpy(), axis=1)
    np.testing.assert_array_equal(listed.ravel()[: int(laid.count)], user)
