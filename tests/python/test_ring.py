"""paceline.ring on three ranks, two of which share a host."""

import gc
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from ranks import RANK, SIZE, assert_same_bits, pose_as_hosts, raises, run_tests

import paceline
from paceline.ring import Ring, world

pose_as_hosts("left", "right", "left")
ring = world()


def everyones(shape, dtype):
    return np.random.default_rng(0).integers(-50, 50, (SIZE, *shape)).astype(dtype)


def test_places():
    assert (ring.rank, ring.size) == (RANK, 3)
    assert (ring.local_rank, ring.local_size) == [(0, 2), (0, 1), (1, 2)][RANK]


def test_only_the_ring_library_is_loaded():
    maps = Path("/proc/self/maps").read_text()
    assert "libpaceline-ring.so" in maps and "libpaceline.so" not in maps


def test_reductions():
    for dtype in np.float32, np.float64, np.float16, np.int32, np.int64, np.longlong:
        for shape in (), (0,), (7, 3), (100_003,):
            arrays = everyones(shape, dtype)
            for op in "sum", "min", "max", "mean":
                result = ring.allreduce(arrays[RANK], op)
                assert (result.shape, result.dtype) == (shape, dtype)
                expected = getattr(np, op)(arrays.astype(np.float64), axis=0).astype(dtype)
                assert_allclose(result, expected, rtol=1e-3 * (op == "mean"))


def test_in_place_and_strided():
    arrays = everyones((6, 4), np.float32)
    own = arrays[RANK].copy()
    assert_array_equal(ring.allreduce(own.T[::2]), arrays.sum(0).T[::2])
    assert_array_equal(own, arrays[RANK])
    assert ring.allreduce(own, out=own) is own
    assert_array_equal(own, arrays.sum(0))


def test_other_collectives():
    rows = everyones((SIZE, 5), np.int64)
    assert_array_equal(ring.reduce_scatter(rows[RANK], "max"), rows.max(0)[RANK])
    for dtype in np.float32, np.bool_, np.complex64, ">i4":
        arrays = everyones((2, 5), dtype)
        assert_array_equal(ring.allgather(arrays[RANK]), arrays, strict=True)
        assert_array_equal(ring.broadcast(arrays[RANK], 2), arrays[2], strict=True)


def test_bf16_wire():
    arrays = np.random.default_rng(0).random((SIZE, 1000), np.float32)
    result = ring.allreduce(arrays[RANK], bf16_wire=True)
    assert_allclose(result, arrays.sum(0), rtol=2**-6)
    assert not (result.view(np.uint32) & 0xFFFF).any()
    assert_same_bits(result)


def test_started_calls_keep_their_arrays():
    ring.start_allreduce(np.ones(1 << 20))
    requests = [ring.start_allreduce(np.full(1 << 18, float(i))) for i in range(4)]
    gc.collect()
    for i, request in reversed(list(enumerate(requests))):
        assert (request.wait() == SIZE * i).all() and request.done()
    assert requests[1].wait() is requests[1].wait()


def test_waiting_frees_the_gil():
    """The other ranks join only once rank 0's main thread has run beside its waiting one."""
    with ring.subset(range(SIZE)) as other:
        if RANK == 0:
            request = ring.start_barrier()
            waiter = threading.Thread(target=request.wait)
            waiter.start()
            time.sleep(0.05)
            assert not request.done()
            other.barrier()
            waiter.join()
            assert request.done()
        else:
            other.barrier()
            ring.barrier()


def test_interrupt():
    with ring.subset(range(SIZE)) as other:
        if RANK == 0:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            request = ring.start_allreduce(1)
            with raises(KeyboardInterrupt):
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                request.wait()
        other.barrier()
        assert (request.wait() if RANK == 0 else ring.allreduce(1)) == SIZE


def test_subset():
    if RANK == 1:
        with raises(ValueError, "rank 1 is not in the subset"):
            ring.subset([2, 0])
        return
    with ring.subset([2, 0]) as pair:
        request = pair.start_allgather(RANK)
    assert_array_equal(request.wait(), [2, 0])
    pair.close()
    with raises(ValueError, "closed"):
        pair.barrier()


def test_mismatch():
    with raises(paceline.MismatchError, "rank 2", "of 5 fp64", "of 4 fp64"):
        ring.allreduce(np.ones(5 if RANK == 2 else 4))
    assert ring.allreduce(1) == SIZE


def test_bad_arguments():
    array = np.ones(4)
    with raises(ValueError, "'product'", "sum, mean"):
        ring.allreduce(array, "product")
    for dtype in "uint8", ">f4":
        with raises(TypeError, f"{dtype} cannot be reduced"):
            ring.allreduce(array.astype(dtype))
    with raises(TypeError, "Python objects"):
        ring.allgather([None])
    with raises(TypeError, "not a NumPy array"):
        ring.allreduce(array, out=[0] * 4)
    with raises(ValueError, "float64 (3,)", "float64 (4,)"):
        ring.allreduce(array, out=np.ones(3))
    with raises(ValueError, "contiguous"):
        ring.allreduce(array, out=np.ones(8)[::2])
    with raises(ValueError, "a row for each of 3 ranks"):
        ring.reduce_scatter(array)
    with raises(ValueError, "the root is 3"):
        ring.broadcast(array, 3)
    with raises(paceline.Error, "absent.txt"):
        Ring(topology="absent.txt")


def test_forked_child_is_harmless():
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        with raises(paceline.Error, "forked"):
            ring.barrier()
        ring.close()
        sys.exit(0)  # through every exit handler
    assert os.waitpid(child, 0)[1] == 0
    assert ring.allreduce(1) == SIZE


run_tests(globals())
