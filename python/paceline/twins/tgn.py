"""Paceline's TGN in plain PyTorch: a stock GRUCell, attention edge by edge, autograd and Adam.

It shares no code and no shortcut with the C model, and finds neighbours by sorted search rather
than by streaming. Only the random draws are the same, so that the two can be compared step by step.
Look-ups run on the host, and arithmetic where the log's features lie. Its state dict has
the names and shapes of a run's model.safetensors, and its settings are the "network" of the run's
config.json. The default settings are those of the second format, which the benchmark suite trains.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from paceline.twins._draws import Integers, uniform
from paceline.twins._tgn_history import OVERLAP_WIDTH, PROFILE_WIDTH, History, Reals, log_seconds

TEST_NEGATIVES, NEGATIVES, DROPOUT = 1, 2, 3
CONTEXT_WIDTH, OUTLOOK_EVENTS, MOST_TIED = 24, 16, 64
SAMPLED, EVENTS_PER_HISTORICAL = 4, 8
entropy = nn.functional.binary_cross_entropy_with_logits


@dataclass(frozen=True)
class Settings:
    memory_width: int = 100
    time_width: int = 100
    embedding_width: int = 100
    neighbours: int = 10
    heads: int = 2
    dropout: float = 0.1
    pair_history: bool = True
    pair_context: bool = True
    messages: str = "mean"
    label: bool = False
    protocol: str = "paceline"
    batch: int = 200
    lr: float = 1e-3
    seed: int = 0
    negatives: str | None = None  # "mixed" or "random"; None before the third format
    label_delay: float | None = None  # in seconds

    @property
    def profiles(self) -> bool:
        return self.negatives is not None and self.pair_history

    @property
    def counters(self) -> bool:
        return self.negatives is not None and self.label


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
        self.by_link = Index(source * self.nodes + destination, events, self.count)
        ends = np.r_[source, destination] * self.count + np.r_[self.earlier, self.earlier]
        self.most_tied = min(int(np.unique(ends, return_counts=True)[1].max()), MOST_TIED)
        self.node_features = features.new_zeros(self.nodes, 0)  # the last says that there are any
        self.labels = np.full(self.count, -1)
        self.bipartite = False

    def pair(self, one: Integers, other: Integers) -> Integers:
        keys: Integers = np.minimum(one, other) * self.nodes + np.maximum(one, other)
        return keys

    def partner(self, events: Integers, nodes: Integers) -> Integers:
        return self.source[events] + self.destination[events] - nodes


class Outlook:
    """Some nodes' latest events before some events, the latest first."""

    def __init__(self, log: Log, nodes: Integers, events: Integers, most: int) -> None:
        self.degree, past = log.by_node.latest(nodes, log.earlier[events], most)
        self.present, self.count = past >= 0, (past >= 0).sum(1)
        self.partners = log.partner(past, nodes[:, None])
        self.ages = log.time[events][:, None] - log.time[past]
        self.directions = np.where(log.source[past] == nodes[:, None], 1, -1)
        self.rows = np.arange(len(nodes))

    def beside(self, others: Integers, theirs: "Outlook", meetings: Integers) -> list[Reals]:
        together = self.present & (self.partners == others[:, None])
        alike = self.partners[:, :, None] == theirs.partners[:, None]
        shared = self.present & (alike & theirs.present[:, None]).any(2)
        met_at = self.ages[self.rows, together.argmax(1)]
        later = (self.present & (self.ages < met_at[:, None])).sum(1)
        is_active, count = self.count > 0, self.count.clip(min=1)
        return [
            is_active * log_seconds(self.ages[:, 0] * is_active),
            is_active * log_seconds(self.ages[self.rows, count - 1] * is_active),
            np.log1p(self.degree) / 2,
            is_active * self.directions[:, 0],
            2.0 * (together.any(1) & (later == 0)),
            together.any(1) * 2 / (1 + later),
            2 * together.sum(1) / count,
            2 * meetings / self.degree.clip(min=1),
            2 * shared.sum(1) / count,
            shared.any(1) * 2 / (1 + shared.argmax(1)),
        ]

    def direction_with(self, others: Integers) -> Reals:
        together = self.present & (self.partners == others[:, None])
        directions: Reals = together.any(1) * self.directions[self.rows, together.argmax(1)]
        return directions


def add_decoder(module: nn.Module, settings: Settings, time: int, features: int) -> None:
    width = max(settings.embedding_width, 64 * settings.profiles)
    inputs = {
        "source": settings.embedding_width,
        "destination": settings.embedding_width,
        "pair": settings.pair_history * (2 + time),
        "context": settings.pair_context * CONTEXT_WIDTH
        + settings.profiles * (2 * PROFILE_WIDTH + OVERLAP_WIDTH),
        "features": features,
    }
    for name, count in inputs.items():
        if count:
            module.add_module(name, nn.Linear(count, width, bias=name == "destination"))
    module.add_module("logit", nn.Linear(width, 1))


def decode(module: nn.Module, inputs: dict[str, Tensor], leak: float = 0) -> Tensor:
    hidden = sum(getattr(module, name)(x) for name, x in inputs.items() if x.shape[-1])
    active = nn.functional.leaky_relu(hidden, leak) if leak else torch.relu(hidden)
    logits: Tensor = module.get_submodule("logit")(active).squeeze(-1)
    return logits


class TorchTGN(nn.Module):
    def __init__(self, settings: Settings, log: Log) -> None:
        super().__init__()
        self.settings, self.log = settings, log
        node, width, time = settings.memory_width, settings.embedding_width, settings.time_width
        edge = log.features.shape[1] + time
        self.memory = nn.GRUCell(2 * node + edge, node)
        state = node + log.node_features.shape[1]
        self.query, self.value, self.skip = (nn.Linear(state, width) for _ in range(3))
        self.key = nn.Linear(state, width, bias=False)
        self.edge = nn.Linear(edge, width, bias=False)
        add_decoder(self, settings, time, 0)
        if settings.negatives == "mixed":
            layers = {"hidden": nn.Linear(4 + PROFILE_WIDTH, 32), "output": nn.Linear(32, 2)}
            self.calibration = nn.ModuleDict(layers)
        if settings.label:
            self.label = nn.Module()
            features = log.features.shape[1]
            counts = (2 - log.bipartite) * (6 if settings.label_delay is None else 18)
            shared = 3 if settings.label_delay is None else 6
            features += settings.counters * (2 * counts + 32 * features + shared)
            add_decoder(self.label, settings, 0 if settings.profiles else time, features)
        self.frequencies = torch.logspace(0, -9, time, dtype=torch.float64).to(log.features.device)
        self.to(log.features)
        self.rewind()

    def placed(self, values: NDArray[Any]) -> Tensor:
        """Unlike indexing with the array itself, this does not wait for a GPU."""
        return torch.from_numpy(values).to(self.log.features.device, non_blocking=True)

    def rewind(self) -> None:
        self.stored = self.log.features.new_zeros(self.log.nodes, self.settings.memory_width)
        self.message = np.full(self.log.nodes, -1)
        self.stored_time = np.full(self.log.nodes, self.log.time[0])
        self.taken = 0
        self.history = History(self.log.source, self.log.destination, self.log.time)

    def code(self, seconds: Integers) -> Tensor:
        angles = self.placed(seconds).double().unsqueeze(-1) * self.frequencies
        return angles.cos().to(self.stored.dtype)

    def heard(self, nodes: Integers) -> Tensor:
        """The mean of the partner's memory and the features over each node's message."""
        log, latest = self.log, self.message[nodes]
        most = log.most_tied if self.settings.messages == "mean" else 1
        _, past = log.by_node.latest(nodes, latest + 1, most)
        rows, places = np.nonzero((past >= 0) & (log.time[past] == log.time[latest][:, None]))
        events = past[rows, places]
        partners = self.placed(log.partner(events, nodes[rows]))
        parts = torch.cat([self.stored[partners], log.features[self.placed(events)]], 1)
        sums = parts.new_zeros(len(nodes), parts.shape[1]).index_add_(0, self.placed(rows), parts)
        return sums / self.placed(np.bincount(rows, minlength=len(nodes)).clip(min=1))[:, None]

    def state(self, nodes: Integers) -> Tensor:
        """Each node's memory with its pending message applied; with features, an empty one."""
        placed = self.placed(nodes)
        events, own = self.message[nodes], self.stored[placed]
        has_message = self.placed(events >= 0)[:, None]
        code = self.code(self.log.time[events] - self.stored_time[nodes]) * has_message
        applied = self.memory(torch.cat([own, self.heard(nodes), code], 1), own)
        has_features = self.log.node_features[placed, -1:].any(1, keepdim=True)
        return torch.where(has_message | has_features, applied, own)

    @torch.no_grad()
    def take_in(self, following: int) -> None:
        """Takes in the events that are earlier than event number `following`."""
        log = self.log
        end = int(log.earlier[following]) if following < log.count else self.taken
        events = np.arange(self.taken, end)
        touched = np.r_[log.source[events], log.destination[events]]
        nodes = np.unique(touched)
        self.stored[self.placed(nodes)] = self.state(nodes).to(self.stored.dtype)
        self.stored_time[nodes] = log.time[self.message[nodes].clip(min=0)]
        np.maximum.at(self.message, touched, np.r_[events, events])
        self.taken = end

    def embed(self, roots: Integers, events: Integers, step: int | None) -> Tensor:
        log, settings = self.log, self.settings
        _, past = log.by_node.latest(roots, log.earlier[events], settings.neighbours)
        present = self.placed(past >= 0)
        partners = np.where(past >= 0, log.partner(past, roots[:, None]), roots[:, None])
        nodes, rows = np.unique(np.c_[roots, partners], return_inverse=True)
        places = self.placed(rows.reshape(len(roots), -1))
        states = torch.cat([self.state(nodes), log.node_features[self.placed(nodes)]], 1)
        own = states[places[:, 0]]

        now = log.time[past[:, 0] if settings.pair_context else events]
        code = self.code(now[:, None] - log.time[past])
        edges = self.edge(torch.cat([log.features[self.placed(past)], code], 2))
        shape = (len(roots), settings.neighbours, settings.heads, -1)
        keys = (self.key(states)[places[:, 1:]] + edges).view(shape)
        values = (self.value(states)[places[:, 1:]] + edges).view(shape)
        queries = self.query(own).view(len(roots), 1, settings.heads, -1)
        scores = (queries * keys).sum(3).transpose(1, 2) / keys.shape[3] ** 0.5
        weights = scores.masked_fill(~present[:, None], -1e30).softmax(2) * present[:, None]
        if step is not None:
            draws = uniform(settings.seed, DROPOUT, step, np.arange(weights.numel()))
            kept = self.placed(draws >= np.float32(settings.dropout)).view(weights.shape)
            weights = weights * kept / (1 - settings.dropout)
        attended = (weights.transpose(1, 2).unsqueeze(3) * values).sum(1).flatten(1)
        embeddings: Tensor = attended + self.skip(own)
        return embeddings

    def pair_history(self, sources: Integers, candidates: Integers, events: Integers) -> Tensor:
        log = self.log
        count, last = log.by_pair.latest(log.pair(sources, candidates), log.earlier[events], 1)
        meetings = self.placed(count).to(self.stored.dtype)[:, None]
        code = self.code(log.time[events] - log.time[last[:, 0]])
        return torch.cat([torch.ones_like(meetings), meetings.log1p(), code], 1) * (meetings > 0)

    def pair_context(self, sources: Integers, candidates: Integers, events: Integers) -> Tensor:
        log, before = self.log, self.log.earlier[events]
        meetings, last = log.by_pair.latest(log.pair(sources, candidates), before, 1)
        sent, _ = log.by_link.latest(sources * log.nodes + candidates, before, 1)
        most = min(self.settings.neighbours, OUTLOOK_EVENTS)
        source, candidate = (Outlook(log, nodes, events, most) for nodes in (sources, candidates))
        gaps = (log.time[events] - log.time[last[:, 0]]) * (meetings > 0)
        values = [
            *source.beside(candidates, candidate, meetings),
            *candidate.beside(sources, source, meetings),
            (meetings > 0) * log_seconds(gaps),
            np.log1p(sent) / 2,
            np.log1p(meetings - sent) / 2,
            source.direction_with(candidates),
        ]
        return self.placed(np.stack(values, 1)).to(self.stored.dtype)

    def destinations(self, events: Integers, epoch: int | None) -> tuple[Integers, Integers | int]:
        """Those that uniform negatives come from, and how many of them count for each event."""
        log = self.log
        if self.settings.negatives is None or self.settings.protocol == "dyglib":
            return log.destinations, len(log.destinations)
        firsts = np.sort(np.unique(log.destination, return_index=True)[1])
        now = log.time[events] if epoch is None else log.time[log.train_end]
        return log.destination[firsts], np.searchsorted(log.time[firsts], now)

    def draw_uniform(self, events: Integers, epoch: int | None) -> Integers:
        """[event, (source, destination, negative)]; without `epoch`, for validation."""
        stream, number = (TEST_NEGATIVES, 0) if epoch is None else (NEGATIVES, epoch)
        pool, count = self.destinations(events, epoch)
        places = (uniform(self.settings.seed, stream, number, events) * count).astype(np.int64)
        return np.stack([self.log.source[events], self.log.destination[events], pool[places]], 1)

    def draw_hard(self, events: Integers, epoch: int) -> tuple[Integers, Integers, Reals]:
        """Rows of a source and its candidates, their events, and the offsets of the logits. Rows of
        historical pairs follow those of the events."""
        history, seed = self.history, self.settings.seed
        history.see(self.log.earlier[events[0]])
        pool, count = self.destinations(events, epoch)
        rows, offsets = [], []
        for event in events:
            draws = uniform(seed, NEGATIVES, epoch, SAMPLED * event + np.arange(SAMPLED))
            candidates, logs = history.sample(event, events[0], pool[:count], draws)
            rows.append([self.log.source[event], *candidates])
            offsets.append(logs)
        links = list(history.links) if self.settings.negatives == "mixed" else []
        chosen = events[(events % EVENTS_PER_HISTORICAL == 0) & bool(links)]
        for draw in uniform(seed, NEGATIVES, epoch, chosen, inverted=True):
            source, destination = links[int(draw * len(links))]
            rows.append([source] + [destination] * (1 + SAMPLED))
        return np.array(rows), np.r_[events, chosen], np.array(offsets)

    def counters(self, event: int) -> Reals:
        log, history, delay = self.log, self.history, self.settings.label_delay
        parts = [history.levels(event, end, log.features.cpu().numpy()) for end in (0, 1)]
        tails = np.outer(log.features[event].cpu().numpy(), [1, -1])[..., None]
        parts.append((4 * (tails - np.arange(1, 3, 0.25))).clip(0, 1).ravel())
        for end, role in [(0, 0), (1, 1)] if log.bipartite else [(0, 0), (0, 1), (1, 1), (1, 0)]:
            parts.append(history.counts(event, end, role))
            if delay is not None:
                parts.append(history.past_labels(event, end, role, log.labels, delay))
        if delay is not None:
            parts.append(history.base_rates(log.labels, delay))
        return np.concatenate([*parts, history.meetings(event)])

    def add_history(self, inputs: dict[str, Tensor], roots: Integers, events: Integers) -> None:
        links, counts = {}, {}
        for row in np.argsort(events).tolist():
            self.history.see(self.log.earlier[events[row]])
            source, *candidates = roots[row].tolist()
            if self.settings.profiles:
                links[row] = [self.history.link(source, candidate) for candidate in candidates]
            if self.settings.counters:
                counts[row] = [self.counters(events[row])]
        for name, rows in ("context", links), ("features", counts):
            if rows:
                values = self.placed(np.array([rows[row] for row in range(len(roots))]))
                inputs[name] = torch.cat([inputs[name], values.to(self.stored.dtype)], 2)

    def describe(self, roots: Integers, events: Integers, step: int | None) -> dict[str, Tensor]:
        """The decoders' inputs [row, candidate, value], for rows of a source and its candidates."""
        rows, fan = len(roots), roots.shape[1] - 1
        embeddings = self.embed(roots.ravel(), events.repeat(1 + fan), step).view(rows, 1 + fan, -1)
        inputs = {"source": embeddings[:, :1], "destination": embeddings[:, 1:]}
        links = (roots[:, 0].repeat(fan), roots[:, 1:].ravel(), events.repeat(fan))
        if self.settings.pair_history:
            inputs["pair"] = self.pair_history(*links).view(rows, fan, -1)
        if self.settings.pair_context:
            inputs["context"] = self.pair_context(*links).view(rows, fan, -1)
        if self.settings.label:
            inputs["features"] = self.log.features[events, None]
        if self.settings.negatives is not None:
            self.add_history(inputs, roots, events)
        return inputs

    def link_logits(self, inputs: dict[str, Tensor]) -> Tensor:
        return decode(self, {name: x for name, x in inputs.items() if name != "features"})

    def label_logits(self, inputs: dict[str, Tensor]) -> Tensor:
        damping = 0.1 if self.settings.counters else 1
        true = {name: damping * x[:, :1] for name, x in inputs.items()}
        if self.settings.profiles:
            true["pair"] = true["pair"][..., :2]
        leak = 0.125 * self.settings.counters
        return decode(self.label, true | {"features": inputs["features"]}, leak)

    def calibrated(self, logits: Tensor, context: Tensor) -> Tensor:
        """Scaled and shifted according to how active the source is, and to its profile."""
        source = torch.cat([context[:, 0, :4], context[:, 0, CONTEXT_WIDTH:][:, :PROFILE_WIDTH]], 1)
        hidden = torch.relu(self.calibration["hidden"](source))
        outputs: Tensor = self.calibration["output"](hidden)
        return 2 * outputs[:, :1].sigmoid() * logits.detach() + outputs[:, 1:]

    def calibration_loss(self, logits: Tensor, inputs: dict[str, Tensor], count: int) -> Tensor:
        """Of the `count` events, their uniform negatives, and the historical pairs."""
        logits = self.calibrated(logits, inputs["context"])
        repeats, density = inputs["pair"][:count, [0, -1], 0].mean(0)
        weight = EVENTS_PER_HISTORICAL * repeats**2 * (0.125 + 4.5 * density)
        softplus = nn.functional.softplus
        own = softplus(-logits[:count, 0]) + softplus(logits[:count, -1])
        loss: Tensor = (own.sum() + weight * softplus(logits[count:, 0]).sum()) / count
        return loss

    def forward(self, events: Integers) -> Tensor:
        """Logits [event, (true, negative, perhaps label)], as in validation."""
        inputs = self.describe(self.draw_uniform(events, None), events, None)
        logits = self.link_logits(inputs)
        if self.settings.negatives == "mixed":
            logits = self.calibrated(logits, inputs["context"])
        return torch.cat([logits, self.label_logits(inputs)], 1) if self.settings.label else logits

    def batches(self, begin: int, end: int) -> Iterator[Integers]:
        for first in range(begin, end, self.settings.batch):
            yield np.arange(first, min(first + self.settings.batch, end))

    def losses(self, events: Integers, epoch: int, step: int) -> tuple[Tensor, Tensor]:
        """The links' mean loss and the whole objective. Steps count from 1 over all epochs."""
        settings, count = self.settings, len(events)
        if settings.profiles:
            roots, anchors, offsets = self.draw_hard(events, epoch)
        else:
            roots, anchors, offsets = self.draw_uniform(events, epoch), events, None
        inputs = self.describe(roots, anchors, step)
        logits = self.link_logits(inputs).to(self.stored.dtype)
        links = logits if offsets is None else logits[:count] - self.placed(offsets).to(logits)
        truth = self.placed(np.arange(links.shape[1]) == 0).to(logits.dtype)
        loss = entropy(links, truth.expand_as(links))
        objective = loss * (1 + SAMPLED) / 2 if settings.profiles else loss
        if settings.negatives == "mixed":
            objective = objective + self.calibration_loss(logits, inputs, count)
        if settings.label:
            labels = logits.new_tensor(self.log.labels[events])
            guesses = self.label_logits(inputs)[:count, 0].to(logits.dtype)
            objective = objective + entropy(guesses, labels, labels >= 0)
        return loss, objective

    def train_epoch(self, optimiser: torch.optim.Optimizer, epoch: int) -> Iterator[float]:
        """Yields the loss after each step."""
        self.rewind()
        batches = list(self.batches(0, self.log.train_end))
        for step, events in enumerate(batches, 1 + epoch * len(batches)):
            optimiser.zero_grad()
            loss, objective = self.losses(events, epoch, step)
            objective.backward()
            self.take_in(int(events[-1]) + 1)
            optimiser.step()
            yield loss.item()

    @torch.no_grad()
    def score(self, begin: int, end: int) -> Tensor:
        logits = []
        for events in self.batches(begin, end):
            logits.append(self(events))
            self.take_in(int(events[-1]) + 1)
        return torch.cat(logits)


def average_precision(logits: Tensor) -> float:
    """The mean, over true events, of the precision among all that score as high or higher."""
    positives, negatives = np.sort(logits[:, :2].double().cpu().numpy(), axis=0).T
    right = len(positives) - np.searchsorted(positives, positives)
    wrong = len(negatives) - np.searchsorted(negatives, positives)
    return float(np.mean(right / (right + wrong)))
