"""Paceline's TGN in plain PyTorch: a stock GRUCell, attention edge by edge, autograd and Adam.

It shares no code and no shortcut with the C model, and finds neighbours by sorted search rather
than by streaming. Only the random draws are the same, so that the two can be compared step by step.
Its state dict has the names and shapes of a run's model.safetensors.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Integers = NDArray[np.int64]
TEST_NEGATIVES, NEGATIVES, DROPOUT = 1, 2, 3


@dataclass(frozen=True)
class Settings:
    memory_width: int = 100
    time_width: int = 100
    embedding_width: int = 100
    neighbours: int = 10
    heads: int = 2
    dropout: float = 0.1
    pair_history: bool = True
    batch: int = 200
    lr: float = 1e-3
    seed: int = 0


def draw(key: int, index: Integers) -> NDArray[np.uint64]:
    """SplitMix64's outputs number `index` from the state `key`."""
    bits = np.uint64(key) + (index.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(seed: int, stream: int, number: int, index: Integers) -> NDArray[np.float64]:
    key = int(draw(int(draw(seed, np.array([stream]))[0]), np.array([number]))[0])
    return (draw(key, index) >> np.uint64(11)).astype(np.float64) / 2.0**53


class Index:
    """Events grouped by a key, such as a node or a pair."""

    def __init__(self, keys: Integers, events: Integers, count: int) -> None:
        self.known, groups = np.unique(keys, return_inverse=True)
        self.span = count + 1
        self.entries = np.unique(groups * self.span + events)

    def latest(self, keys: Integers, before: Integers, most: int) -> tuple[Integers, Integers]:
        """How many events each key has before an event, and the latest `most`, filled with -1."""
        groups = np.searchsorted(self.known, keys).clip(max=len(self.known) - 1)
        begin = np.searchsorted(self.entries, groups * self.span)
        end = np.searchsorted(self.entries, groups * self.span + before)
        count = np.where(self.known[groups] == keys, end - begin, 0)
        back = np.arange(most)
        events = self.entries[(end[:, None] - 1 - back).clip(min=0)] % self.span
        return count, np.where(back < count[:, None], events, -1)


class Log:
    """Events in order of time, with times in seconds and nodes numbered from 0."""

    def __init__(
        self, source: Integers, destination: Integers, time: Integers, features: Tensor
    ) -> None:
        self.source, self.destination, self.time = source, destination, time
        self.features = features
        self.count = len(time)
        self.nodes = int(max(source.max(), destination.max())) + 1
        self.destinations = np.unique(destination)
        self.earlier = np.searchsorted(time, time)  # how many events are strictly earlier
        self.train_end, self.val_end = (
            int(np.searchsorted(time, np.quantile(time, share), "right")) for share in (0.7, 0.85)
        )
        events = np.arange(self.count)
        self.by_node = Index(np.r_[source, destination], np.r_[events, events], self.count)
        self.by_pair = Index(self.pair(source, destination), events, self.count)

    def pair(self, one: Integers, other: Integers) -> Integers:
        keys: Integers = np.minimum(one, other) * self.nodes + np.maximum(one, other)
        return keys

    def partner(self, events: Integers, nodes: Integers) -> Integers:
        return self.source[events] + self.destination[events] - nodes


class Twin(nn.Module):
    def __init__(self, settings: Settings, log: Log) -> None:
        super().__init__()
        self.settings, self.log = settings, log
        node, width, time = settings.memory_width, settings.embedding_width, settings.time_width
        edge = log.features.shape[1] + time
        self.memory = nn.GRUCell(2 * node + edge, node)
        self.query, self.value, self.skip = (nn.Linear(node, width) for _ in range(3))
        self.key = nn.Linear(node, width, bias=False)
        self.edge = nn.Linear(edge, width, bias=False)
        self.source = nn.Linear(width, width, bias=False)
        self.destination = nn.Linear(width, width)
        if settings.pair_history:
            self.pair = nn.Linear(2 + time, width, bias=False)
        self.logit = nn.Linear(width, 1)
        self.frequencies = torch.logspace(0, -9, time, dtype=torch.float64)
        self.to(log.features.dtype)
        self.rewind()

    def rewind(self) -> None:
        self.stored = self.log.features.new_zeros(self.log.nodes, self.settings.memory_width)
        self.message = np.full(self.log.nodes, -1)
        self.stored_time = np.full(self.log.nodes, self.log.time[0])
        self.taken = 0

    def code(self, seconds: Integers) -> Tensor:
        angles = torch.from_numpy(seconds).double().unsqueeze(-1) * self.frequencies
        return angles.cos().to(self.stored.dtype)

    def state(self, nodes: Integers) -> Tensor:
        """Each node's memory with its pending message applied."""
        events = self.message[nodes]
        own = self.stored[nodes]
        partners = np.where(events >= 0, self.log.partner(events, nodes), 0)
        code = self.code(self.log.time[events] - self.stored_time[nodes])
        message = torch.cat([own, self.stored[partners], self.log.features[events], code], 1)
        return torch.where(torch.from_numpy(events >= 0)[:, None], self.memory(message, own), own)

    @torch.no_grad()
    def take_in(self, following: int) -> None:
        """Takes in the events that are earlier than event number `following`."""
        log = self.log
        end = int(log.earlier[following]) if following < log.count else log.count
        events = np.arange(self.taken, end)
        touched = np.r_[log.source[events], log.destination[events]]
        nodes = np.unique(touched)
        self.stored[nodes] = self.state(nodes)
        self.stored_time[nodes] = log.time[self.message[nodes].clip(min=0)]
        np.maximum.at(self.message, touched, np.r_[events, events])
        self.taken = end

    def embed(self, roots: Integers, events: Integers, step: int | None) -> Tensor:
        log, settings = self.log, self.settings
        _, past = log.by_node.latest(roots, log.earlier[events], settings.neighbours)
        present = torch.from_numpy(past >= 0)
        partners = np.where(past >= 0, log.partner(past, roots[:, None]), roots[:, None])
        nodes, rows = np.unique(np.c_[roots, partners], return_inverse=True)
        rows = rows.reshape(len(roots), -1)
        states = self.state(nodes)
        own = states[rows[:, 0]]

        code = self.code(log.time[events][:, None] - log.time[past])
        edges = self.edge(torch.cat([log.features[past], code], 2))
        shape = (len(roots), settings.neighbours, settings.heads, -1)
        keys = (self.key(states)[rows[:, 1:]] + edges).view(shape)
        values = (self.value(states)[rows[:, 1:]] + edges).view(shape)
        queries = self.query(own).view(len(roots), 1, settings.heads, -1)
        scores = (queries * keys).sum(3).transpose(1, 2) / keys.shape[3] ** 0.5
        weights = scores.masked_fill(~present[:, None], -1e30).softmax(2) * present[:, None]
        if step is not None:
            draws = uniform(settings.seed, DROPOUT, step, np.arange(weights.numel()))
            kept = torch.from_numpy(draws >= np.float32(settings.dropout)).view(weights.shape)
            weights = weights * kept / (1 - settings.dropout)
        attended = (weights.transpose(1, 2).unsqueeze(3) * values).sum(1).flatten(1)
        embeddings: Tensor = attended + self.skip(own)
        return embeddings

    def pair_history(self, sources: Integers, candidates: Integers, events: Integers) -> Tensor:
        log = self.log
        count, last = log.by_pair.latest(log.pair(sources, candidates), log.earlier[events], 1)
        meetings = torch.from_numpy(count).to(self.stored.dtype)[:, None]
        code = self.code(log.time[events] - log.time[last[:, 0]])
        return torch.cat([torch.ones_like(meetings), meetings.log1p(), code], 1) * (meetings > 0)

    def forward(self, events: Integers, epoch: int | None, step: int | None) -> Tensor:
        """Logits [event, (true, negative)]. Without `epoch` and `step`, as for validation."""
        log = self.log
        stream, number = (TEST_NEGATIVES, 0) if epoch is None else (NEGATIVES, epoch)
        places = uniform(self.settings.seed, stream, number, events) * len(log.destinations)
        negatives = log.destinations[places.astype(np.int64)]
        roots = np.c_[log.source[events], log.destination[events], negatives]
        embeddings = self.embed(roots.ravel(), events.repeat(3), step).view(len(events), 3, -1)
        hidden = self.source(embeddings[:, :1]) + self.destination(embeddings[:, 1:])
        if self.settings.pair_history:
            pairs = self.pair_history(roots[:, 0].repeat(2), roots[:, 1:].ravel(), events.repeat(2))
            hidden = hidden + self.pair(pairs).view(hidden.shape)
        logits: Tensor = self.logit(hidden.relu()).squeeze(2)
        return logits

    def batches(self, begin: int, end: int) -> Iterator[Integers]:
        for first in range(begin, end, self.settings.batch):
            yield np.arange(first, min(first + self.settings.batch, end))

    def train_epoch(self, optimiser: torch.optim.Optimizer, epoch: int) -> Iterator[float]:
        """Yields the loss after each step."""
        self.rewind()
        batches = list(self.batches(0, self.log.train_end))
        for step, events in enumerate(batches, 1 + epoch * len(batches)):
            optimiser.zero_grad()
            logits = self(events, epoch, step)
            labels = logits.new_tensor([1, 0]).expand_as(logits)
            loss = nn.functional.binary_cross_entropy_with_logits(logits, labels)
            loss.backward()
            self.take_in(int(events[-1]) + 1)
            optimiser.step()
            yield loss.item()

    @torch.no_grad()
    def score(self, begin: int, end: int) -> Tensor:
        logits = []
        for events in self.batches(begin, end):
            logits.append(self(events, None, None))
            self.take_in(int(events[-1]) + 1)
        return torch.cat(logits)


def average_precision(logits: Tensor) -> float:
    """The mean, over true events, of the precision among all that score as high or higher."""
    positives, negatives = np.sort(logits.numpy(), axis=0).T
    right = len(positives) - np.searchsorted(positives, positives)
    wrong = len(negatives) - np.searchsorted(negatives, positives)
    return float(np.mean(right / (right + wrong)))
