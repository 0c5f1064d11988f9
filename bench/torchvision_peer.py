"""Trains torchvision's ResNet at its best, and prints its speed and peak memory.

Its batch is made ahead of time, so it pays nothing for decoding. Under mpirun, with --store, it
runs DistributedDataParallel on Gloo, and every other step exchanges nothing."""

import argparse
import contextlib
import json
import resource
import time

import torch
import torchvision
from torch.nn.parallel import DistributedDataParallel

from gloo_peer import join


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    for name in ("--batch", "--steps", "--threads", "--classes"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--precision", choices=("fp32", "bf16"), required=True)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--channels-first", action="store_true")
    parser.add_argument("--store")
    options = parser.parse_args()
    results = join(options.store) if options.store else None
    torch.set_num_threads(options.threads)
    layout = torch.contiguous_format if options.channels_first else torch.channels_last
    images = torch.randn(options.batch, 3, 224, 224).to(memory_format=layout)
    labels = torch.randint(options.classes, (options.batch,))
    model = torchvision.models.get_model(options.model, num_classes=options.classes)
    model = model.to(memory_format=layout)
    optimiser = torch.optim.SGD(
        model.parameters(), 0.01, 0.9, weight_decay=1e-4, nesterov=True, fused=True
    )
    if options.store:
        model = DistributedDataParallel(
            model, gradient_as_bucket_view=True, broadcast_buffers=False
        )
    forward = torch.compile(model) if options.compile else model

    def step(exchange: bool = True) -> float:
        if options.store:
            torch.distributed.barrier()
        began = time.perf_counter()
        with contextlib.nullcontext() if exchange else model.no_sync():
            with torch.autocast("cpu", torch.bfloat16, enabled=options.precision == "bf16"):
                loss = torch.nn.functional.cross_entropy(
                    forward(images), labels, label_smoothing=0.1
                )
            loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        if options.store:
            torch.distributed.barrier()
        return time.perf_counter() - began

    for _ in range(2):  # DDP rebuilds its buckets in the second
        step()
    times = [(step(), step(False) if options.store else 0) for _ in range(options.steps)]
    result = {
        "samples_per_second": options.steps * options.batch / sum(pair[0] for pair in times),
        "kept": [alone / together for together, alone in times],
        "peak_bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    }
    if not options.store or torch.distributed.get_rank() == 0:
        print(json.dumps(result), file=results, flush=True)


if __name__ == "__main__":
    main()
