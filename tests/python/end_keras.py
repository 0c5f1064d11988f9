"""A job in which rank 1 raises between two steps of `fit`."""

import keras
import numpy as np
from ranks import RANK

import paceline.keras


def fail(epoch, logs):
    if RANK == 1:
        raise KeyError("on purpose")


model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
model.compile(paceline.keras.distribute(keras.optimizers.SGD()), "mse", jit_compile=False)
callbacks = [paceline.keras.Synchronizer(), keras.callbacks.LambdaCallback(on_epoch_end=fail)]
model.fit(np.ones((4, 1)), np.ones(4), epochs=2, callbacks=callbacks, verbose=0)
