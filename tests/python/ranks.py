"""What the tests that run on every rank share."""

import contextlib
import os

import numpy as np

from paceline.ring import world

RANK = int(os.environ["OMPI_COMM_WORLD_RANK"])
SIZE = int(os.environ["OMPI_COMM_WORLD_SIZE"])


def pose_as_hosts(*names):
    os.environ["PACELINE_HOST"] = names[RANK]


@contextlib.contextmanager
def raises(kind, *phrases):
    try:
        yield
    except kind as error:
        assert all(phrase in str(error) for phrase in phrases), error
    else:
        raise AssertionError(f"no {kind.__name__} with {phrases}")


def assert_same_bits(array):
    everyones = world().allgather(np.frombuffer(array.tobytes(), np.uint8))
    assert (everyones == everyones[0]).all(), "the ranks hold different bits"


def compare_training(start, together, alone, tolerance=1e-6):
    """Takes flat weights: at first, after training on all ranks, and after training in one."""
    assert_same_bits(together)
    moved, difference = np.abs(alone - start).max(), np.abs(together - alone).max()
    assert moved > 20 * tolerance, f"the weights moved only {moved}"
    assert difference <= tolerance, f"the weights differ by {difference}"
    if RANK == 0:
        print(f"  weights moved {moved:.2g}, and differ from one process's by {difference:.2g}")
    return difference


def run_tests(namespace):
    for name, test in list(namespace.items()):
        if name.startswith("test_"):
            if RANK == 0:
                print(name, flush=True)
            test()
    world().barrier()
    if RANK == 0:
        print("all passed", flush=True)
