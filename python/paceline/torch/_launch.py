"""Makes PyTorch's ranks those of MPI, or stops."""

import os
import socket
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlparse

import numpy as np
import torch.distributed as dist
from torch.distributed.constants import default_pg_timeout
from torch.distributed.rendezvous import _rendezvous_handlers

from paceline.ring import Ring, world

_LONGEST_ADDRESS = 256
_torch_rendezvous = _rendezvous_handlers["env"]


def checked_world(rank: int, size: int) -> Ring:
    """The ring of all ranks, provided that PyTorch counts and numbers them as MPI does."""
    ring = world()
    # Every rank learns of a difference, so that all stop.
    for mpi_rank, (its_rank, its_size) in enumerate(ring.allgather([rank, size])):
        if its_size != ring.size:
            raise ValueError(
                f"PyTorch has {its_size} ranks, but MPI has {ring.size}, so they would not work "
                "together; start the job with mpirun -n N or srun --mpi=pmix, and give "
                "init_process_group no rank or world_size"
            )
        if its_rank != mpi_rank:
            raise ValueError(
                f"MPI's rank {mpi_rank} is PyTorch's rank {its_rank}; "
                "unset RANK, and give init_process_group no rank or world_size"
            )
    return ring


def _open_store(ring: Ring, timeout: timedelta) -> dist.Store:
    """Rank 0 serves PyTorch's store, through which groups of other back ends meet."""
    name = os.environ.get("MASTER_ADDR") or socket.gethostname()
    names = ring.allgather(np.array(name, f"U{_LONGEST_ADDRESS}"))
    address = "127.0.0.1" if (names == socket.gethostname()).all() else str(names[0])
    if ring.rank == 0:
        port = int(os.environ.get("MASTER_PORT") or 0)
        store = dist.TCPStore(address, port, ring.size, True, timeout, wait_for_workers=False)
        ring.broadcast(store.port)
    else:
        store = dist.TCPStore(address, int(ring.broadcast(0)), ring.size, False, timeout)
    ring.barrier()
    return store


def _rendezvous(
    url: str, timeout: timedelta = default_pg_timeout, **options: Any
) -> Iterator[tuple[dist.Store, int, int]]:
    """env://, with MPI to fill in what PyTorch would refuse to start without."""
    stated = {name.lower(): value for name, value in os.environ.items() if value}
    stated.update(parse_qsl(urlparse(url).query))
    if stated.get("world_size") == "-1":
        del stated["world_size"]
    if stated.keys() >= {"rank", "world_size", "master_addr", "master_port"}:
        yield from _torch_rendezvous(url, timeout=timeout, **options)
        return
    ring = world()
    checked_world(int(stated.get("rank", ring.rank)), int(stated.get("world_size", ring.size)))
    os.environ.setdefault("LOCAL_RANK", str(ring.local_rank))
    yield _open_store(ring, timeout), ring.rank, ring.size


def register() -> None:
    _rendezvous_handlers["env"] = _rendezvous
