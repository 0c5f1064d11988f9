"""PyTorch jobs that end untidily."""

import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from ranks import RANK, SIZE

import paceline.torch

if sys.argv[1] == "misnumbered":
    dist.init_process_group("gloo", f"file://{Path.cwd()}/store", rank=1 - RANK, world_size=SIZE)
    paceline.torch.register_hook(torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1)))
elif sys.argv[1] == "forgets":
    dist.init_process_group("paceline")
    dist.all_reduce(torch.ones(1 << 24), async_op=True)
    dist.all_reduce(torch.ones(1 << 24), async_op=True).get_future()
else:
    dist.init_process_group("paceline")
    try:
        if RANK == 1:
            dist.all_reduce(torch.ones(1 << 20), async_op=True).get_future()
            raise KeyError("on purpose")
        time.sleep(600)
    finally:
        dist.destroy_process_group()
