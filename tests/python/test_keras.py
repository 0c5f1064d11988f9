"""Keras on two ranks that pose as two hosts, against one process on the joined batch."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, optimizers
from ranks import RANK, SIZE, assert_same_bits, compare_training, pose_as_hosts, raises, run_tests

import paceline
from paceline.keras import Synchronizer, average_metrics, broadcast_weights, distribute

pose_as_hosts("left", "right")
random = np.random.default_rng(0)
INPUTS, TARGETS = random.integers(0, 20, (64, 3)), random.normal(size=(64, 2)).astype("float32")
SHARE, BATCH = slice(RANK, None, SIZE), 16


def network(seed, *more, sparse=False):
    keras.utils.set_random_seed(seed)
    front = [layers.Embedding(20, 4), layers.Flatten()] if sparse else [layers.Rescaling(0.05)]
    back = layers.Dense(8, "tanh"), layers.Dense(2)
    return keras.Sequential([keras.Input((3,)), *front, *more, *back])


def flat(variables):
    return np.concatenate([variable.numpy().ravel() for variable in variables])


def fit(model, optimizer, callbacks=None, jit_compile=False, **options):
    """On this rank's share, or with no callbacks on the joined batches."""
    model.compile(optimizer, "mse", jit_compile=jit_compile, **options)
    share, batch = (slice(None), BATCH) if callbacks is None else (SHARE, BATCH // SIZE)
    data = INPUTS[share], TARGETS[share]
    return model.fit(*data, batch, shuffle=False, callbacks=callbacks, verbose=0).history["loss"]


def compare(make_optimizer, tolerance=1e-6, bf16_wire=False, sparse=False, **options):
    model, alone = network(RANK, sparse=sparse), network(0, sparse=sparse)
    start = flat(alone.weights)
    optimizer = distribute(make_optimizer(), bf16_wire=bf16_wire)
    loss = fit(model, optimizer, [Synchronizer()], **options)
    expected_loss = fit(alone, make_optimizer(), **options)
    np.testing.assert_allclose(loss, expected_loss, rtol=10 * tolerance, equal_nan=False)
    return model, compare_training(start, flat(model.weights), flat(alone.weights), tolerance)


def test_fit_and_save():
    model, _ = compare(lambda: optimizers.Adam(0.01, weight_decay=0.1))
    if RANK == 0:
        model.save("trained.keras")
        np.savez("trained.npz", inputs=INPUTS, outputs=model(INPUTS))


def test_sparse_gradients():
    compare(lambda: optimizers.SGD(0.1, momentum=0.9), sparse=True)


def test_clipping_follows_averaging():
    compare(lambda: optimizers.SGD(0.5, global_clipnorm=0.05), run_eagerly=True)


def test_accumulation_and_several_steps_a_call():
    compare(lambda: optimizers.SGD(0.1, gradient_accumulation_steps=2), steps_per_execution=2)


def test_loss_scaling():
    compare(lambda: optimizers.LossScaleOptimizer(optimizers.SGD(0.1), dynamic_growth_steps=2))


def test_bf16_wire():
    assert compare(lambda: optimizers.SGD(0.1), tolerance=5e-4, bf16_wire=True)[1] > 1e-6


def test_custom_loop_round_a_compiled_gradient():
    def train(model, optimizer, share):
        @tf.function(jit_compile=True)
        def gradients(inputs, targets):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((model(inputs) - targets) ** 2)
            return tape.gradient(loss, model.trainable_weights[1:])

        @tf.function
        def step(inputs, targets):
            optimizer.apply([None, *gradients(inputs, targets)], model.trainable_weights)

        for _ in range(3):
            step(INPUTS[share], TARGETS[share])
        return flat(model.weights)

    model = network(RANK)
    broadcast_weights(model)
    together = train(model, distribute(optimizers.SGD(0.1, momentum=0.9)), SHARE)
    alone = train(network(0), optimizers.SGD(0.1, momentum=0.9), slice(None))
    compare_training(flat(network(0).weights), together, alone)


def test_overflow_on_one_rank_skips_the_step_on_all():
    variable = keras.Variable([1.0])
    optimizer = distribute(optimizers.LossScaleOptimizer(optimizers.SGD(1.0), initial_scale=8))
    optimizer.apply([tf.constant([np.inf if RANK else 1.0])], [variable])
    assert (variable.numpy(), optimizer.dynamic_scale.numpy()) == (1, 4)
    optimizer.apply([tf.constant([8.0 * RANK])])
    assert variable.numpy() == 0


def test_mixed_float16():
    keras.config.set_dtype_policy("mixed_float16")
    with raises(ValueError, "distribute(keras.optimizers.LossScaleOptimizer("):
        fit(network(0), distribute(optimizers.SGD(0.1)), [])
    compare(lambda: optimizers.LossScaleOptimizer(optimizers.SGD(0.1), 128.0), tolerance=5e-4)
    keras.config.set_dtype_policy("float32")


def test_missing_gradients():
    variables = [keras.Variable([1.0], name=name) for name in ("all", "some", "none")]
    gradients = [tf.constant([1.0]), tf.constant([1.0]) if RANK else None, None]
    optimizer = distribute(optimizers.SGD(1.0, weight_decay=0.25))
    optimizer.apply(gradients, variables)
    assert flat(variables).tolist() == [-0.25, 0.25, 1]
    with raises(tf.errors.OpError, "only some ranks have a gradient for some"):
        tf.function(lambda: optimizer.apply(gradients, variables))()


def test_float64_keeps_its_precision():
    variable = keras.Variable([0.0], dtype="float64")
    distribute(optimizers.SGD(1.0)).apply([tf.constant([1 + RANK * 2**-40], "float64")], [variable])
    assert variable.numpy() == -1 - 2**-41


def test_early_stopping_agrees():
    """By its own validation loss, rank 0 would go on and rank 1 would stop."""
    model = network(RANK, layers.BatchNormalization())
    model.compile(distribute(optimizers.SGD(0.1)), "mse", jit_compile=False)

    def score(epoch, logs):
        logs["score"] = [[9, 5, 4, 3, 2, 1], [1, 2, 1, 8, 9, 9]][RANK][epoch]

    stopping = keras.callbacks.EarlyStopping("score", mode="min")
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=score), Synchronizer(), stopping]
    history = model.fit(INPUTS[SHARE], TARGETS[SHARE], epochs=6, callbacks=callbacks, verbose=0)
    assert history.history["score"] == [5, 3.5, 2.5, 5.5]
    assert_same_bits(flat(model.weights))


def test_a_checkpoint_on_rank_0_reaches_all():
    model, optimizer = network(RANK), optimizers.Adam()
    if RANK == 0:
        optimizer.apply([tf.ones_like(w) for w in model.weights], model.trainable_weights)
    broadcast_weights(model, optimizer)
    assert optimizer.iterations.numpy() == 1
    assert_same_bits(flat(model.weights + optimizer.variables))


def test_average_metrics():
    metrics = {"loss": tf.constant(float(RANK)), "by class": [RANK, 2]}
    means = average_metrics(dict(reversed(metrics.items())) if RANK else metrics)
    assert means["loss"] == 0.5 and means["by class"].tolist() == [0.5, 2]
    with raises(paceline.MismatchError, "metrics differ"):
        average_metrics({f"loss {RANK}": 1})


def test_refusals():
    with raises(tf.errors.OpError, "ranks 0 and 1 start from different weights", "Synchronizer"):
        fit(network(RANK), distribute(optimizers.SGD()), [])
    with raises(paceline.MismatchError, "different optimizer state"):
        distribute(optimizers.SGD(1.0 + RANK)).apply([tf.ones(1)], [keras.Variable([1.0])])
    with raises(ValueError, "jit_compile=False"):
        fit(network(0), distribute(optimizers.SGD()), [], jit_compile=True)
    with raises(ValueError, "train alone"):
        fit(network(0), optimizers.SGD(), [Synchronizer()])
    with raises(ValueError, "no weights yet"):
        broadcast_weights(keras.Sequential([layers.Dense(1)]))
    with raises(ValueError, "distributed already"):
        distribute(distribute(optimizers.SGD()))
    with raises(ValueError, "1 gradients for 0 variables"):
        distribute(optimizers.SGD()).apply([tf.ones(1)])
    with raises(TypeError, "'adam'"):
        distribute("adam")


run_tests(globals())
