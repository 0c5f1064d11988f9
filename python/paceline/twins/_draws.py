"""Paceline's random numbers, so that a PyTorch model sees the same batches, negatives and masks."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def draw(key: int, index: Integers) -> NDArray[np.uint64]:
    """SplitMix64's outputs number `index` from the state `key`."""
    bits = np.uint64(key) + (index.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(
    seed: int, stream: int, number: int, index: Integers, inverted: bool = False
) -> NDArray[np.float64]:
    """With `inverted`, from the stream whose key has the opposite bits."""
    key = int(draw(int(draw(seed, np.array([stream]))[0]), np.array([number]))[0])
    key ^= inverted * (2**64 - 1)
    return (draw(key, index) >> np.uint64(11)).astype(np.float64) / 2.0**53


def shuffled(seed: int, stream: int, epoch: int, count: int) -> Integers:
    """The order of an epoch's samples."""
    places = uniform(seed, stream, epoch, np.arange(count)) * np.arange(1, count + 1)
    order = list(range(count))
    for item, place in enumerate(places.astype(np.int64).tolist()):
        order[item], order[place] = order[place], order[item]
    return np.array(order, dtype=np.int64)
