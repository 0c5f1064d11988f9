"""Data-parallel PyTorch: mpirun -n 2 python examples/ring/train_torch.py [--hook]"""

import argparse

import torch
import torch.distributed as dist
from torch import nn

import paceline.torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--hook", action="store_true", help="keep Gloo for all but the gradients")
hook = parser.parse_args().hook

dist.init_process_group("gloo" if hook else "paceline")
network = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 2))
model = nn.parallel.DistributedDataParallel(network)
if hook:
    paceline.torch.register_hook(model)

torch.manual_seed(dist.get_rank())  # each rank draws its own points
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(200):
    points = torch.randn(128, 2)
    inside = (points.norm(dim=1) < 1.2).long()
    scores = model(points)
    optimizer.zero_grad()
    nn.functional.cross_entropy(scores, inside).backward()
    optimizer.step()

accuracy = (scores.argmax(dim=1) == inside).float().mean()
dist.all_reduce(accuracy)
if dist.get_rank() == 0:
    print(f"{dist.get_world_size()} ranks: accuracy {accuracy / dist.get_world_size():.3f}")
dist.destroy_process_group()
