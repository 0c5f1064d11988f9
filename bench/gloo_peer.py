"""Under mpirun: STORE BYTES CALLS prints the seconds of each Gloo allreduce on its slowest rank."""

import json
import os
import sys
import time

import torch
import torch.distributed as dist


def main() -> None:
    store, size, calls = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    rank, ranks = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    torch.set_num_threads(1)
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Gloo greets on standard output
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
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
