"""The speed peer: PyTorch Geometric's TGNMemory with TransformerConv, used as its manual shows.

Prints one JSON line with the events trained and the seconds that took, sampling included.
"""

import argparse
import json
import time

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import TGNMemory, TransformerConv
from torch_geometric.nn.models.tgn import IdentityMessage, LastAggregator, LastNeighborLoader

WIDTH, NEIGHBOURS, HEADS = 100, 10, 2


class Peer(nn.Module):
    def __init__(self, nodes: int, features: Tensor, times: Tensor) -> None:
        super().__init__()
        count = features.shape[1]
        self.features, self.times = features, times
        self.memory = TGNMemory(
            nodes, count, WIDTH, WIDTH, IdentityMessage(count, WIDTH, WIDTH), LastAggregator()
        )
        self.attention = TransformerConv(
            WIDTH, WIDTH // HEADS, heads=HEADS, dropout=0.1, edge_dim=count + WIDTH
        )
        self.source = nn.Linear(WIDTH, WIDTH)
        self.destination = nn.Linear(WIDTH, WIDTH)
        self.logit = nn.Linear(WIDTH, 1)
        self.neighbours = LastNeighborLoader(nodes, size=NEIGHBOURS)
        self.row_of = torch.empty(nodes, dtype=torch.long)

    def forward(self, roots: Tensor) -> Tensor:
        """Logits [2, batch] for `roots` [3, batch]: sources, destinations and negatives."""
        nodes, edges, events = self.neighbours(roots.unique())
        self.row_of[nodes] = torch.arange(len(nodes))
        memory, updated = self.memory(nodes)
        code = self.memory.time_enc((updated[edges[0]] - self.times[events]).float())
        embedding = self.attention(memory, edges, torch.cat([code, self.features[events]], 1))
        picked = embedding[self.row_of[roots]]
        hidden = self.source(picked[0]) + self.destination(picked[1:])
        logits: Tensor = self.logit(hidden.relu()).squeeze(-1)
        return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="npz file with source, destination, time and features")
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    data = {name: torch.from_numpy(array) for name, array in np.load(arguments.data).items()}
    source, destination, times = data["source"], data["destination"], data["time"]
    candidates = destination.unique()
    model = Peer(int(max(source.max(), destination.max())) + 1, data["features"], times)
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
    labels = torch.tensor([[1.0], [0.0]]).expand(2, arguments.batch)

    def train(steps: int) -> None:
        model.memory.reset_state()
        model.neighbours.reset_state()
        for step in range(steps):
            batch = slice(step * arguments.batch, (step + 1) * arguments.batch)
            negative = candidates[torch.randint(len(candidates), (arguments.batch,))]
            optimiser.zero_grad()
            logits = model(torch.stack([source[batch], destination[batch], negative]))
            loss = nn.functional.binary_cross_entropy_with_logits(logits, labels)
            model.memory.update_state(
                source[batch], destination[batch], times[batch], model.features[batch]
            )
            model.neighbours.insert(source[batch], destination[batch])
            loss.backward()
            optimiser.step()
            model.memory.detach()

    train(min(20, arguments.steps))  # the peer's first calls are slow, and stay off its clock
    start = time.perf_counter()
    train(arguments.steps)
    seconds = time.perf_counter() - start
    print(json.dumps({"events": arguments.steps * arguments.batch, "seconds": seconds}))


if __name__ == "__main__":
    main()
