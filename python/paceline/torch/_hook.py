"""Averages DDP's gradient buckets through the ring, while the backward pass goes on."""

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from paceline.torch._launch import checked_world
from paceline.torch._staging import Stage
from paceline.torch._work import Courier, Work


def register_hook(model: DistributedDataParallel, *, bf16_wire: bool = False) -> None:
    """Makes `model` average its gradients through the ring, whatever its group's back end.

    All ranks of the job call this together. With `bf16_wire`, float32 gradients travel between
    hosts, and are rounded, as bfloat16.
    """
    if not isinstance(model, DistributedDataParallel):
        raise TypeError(
            f"register_hook takes a DistributedDataParallel, not a {type(model).__name__}"
        )
    everyone = checked_world(dist.get_rank(), dist.get_world_size())
    ring = everyone.subset(dist.get_process_group_ranks(model.process_group))
    courier = Courier()

    # DDP insists on the name `bucket` and on these annotations.
    def average(state: None, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
        gradients = bucket.buffer()
        stage = Stage([gradients], reducing=True)
        request = ring.start_allreduce(stage.load(), "mean", out=stage.array, bf16_wire=bf16_wire)
        return Work(courier, request, stage.store, gradients).get_future()

    model.register_comm_hook(None, average)
