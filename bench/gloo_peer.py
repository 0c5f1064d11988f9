"""Under mpirun: STORE BYTES CALLS prints the seconds of each Gloo allreduce on its slowest rank."""

import json
import os
import sys
import time
from typing import TextIO

import torch
import torch.distributed as dist


def join(store: str) -> TextIO:
    """Starts Gloo, and gives the real standard output, on which Gloo would greet."""
    rank, ranks = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
    return results


def main() -> None:
    size, calls = int(sys.argv[2]), int(sys.argv[3])
    torch.set_num_threads(1)
    results = join(sys.argv[1])
    rank, ranks = dist.get_rank(), dist.get_world_size()
    seconds = torch.zeros(calls + 1, dtype=torch.float64)
    for call in range(calls + 1):
        values = torch.ones(size // 4)
        dist.barrier()
        began = time.perf_counter()
        dist.all_reduce(values)
        seconds[call] = time.perf_counter() - began
        dist.barrier()
        if not bool((values == ranks).all()):
            sys.exit("Gloo gave a wrong sum")
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    if rank == 0:
        print(json.dumps(seconds[1:].tolist()), file=results, flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
