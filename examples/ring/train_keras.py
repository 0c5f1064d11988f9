"""Data-parallel Keras: mpirun -n 2 python examples/ring/train_keras.py"""

import keras
import numpy as np

import paceline.keras
import paceline.ring

ring = paceline.ring.world()
points = np.random.default_rng(ring.rank).normal(size=(2048, 2))  # as many on every rank
inside = np.linalg.norm(points, axis=1) < 1.2

model = keras.Sequential(
    [keras.Input((2,)), keras.layers.Dense(32, "relu"), keras.layers.Dense(1, "sigmoid")]
)
optimizer = paceline.keras.distribute(keras.optimizers.Adam(0.02))
model.compile(optimizer, "binary_crossentropy", metrics=["accuracy"], jit_compile=False)
callbacks = [paceline.keras.Synchronizer(), keras.callbacks.EarlyStopping(patience=2)]
history = model.fit(points, inside, epochs=8, validation_split=0.25, callbacks=callbacks, verbose=0)
if ring.rank == 0:
    print(f"{ring.size} ranks: accuracy {history.history['val_accuracy'][-1]:.3f}")
