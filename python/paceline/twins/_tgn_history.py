"""The inputs of the TGN's third format that no weight goes into, and its training negatives.

Plain loops over the log. Decayed counts are summed from their events, where the C model keeps
running totals.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paceline.twins._draws import Integers

Reals = NDArray[np.float64]
PARTNERS, FOLLOWED, FLAGGED, WINDOW = 32, 8, 9, 8192
PROFILE_WIDTH, OVERLAP_WIDTH = 18, 14
EVENT_SCALES: Reals = 32 * 8 ** np.arange(6, dtype=np.float64)
TIME_SCALES = 3600.0 * np.array([1, 24, 7 * 24, 30 * 24, 365 * 24])
FAST, USUAL, SLOW = 0.6, 0.8, 0.93


class Partner(NamedTuple):
    node: int
    place: int  # the partner's events before their latest meeting
    previous: int  # whom the partner had met just before; itself if nobody


@dataclass
class Node:
    events: tuple[list[int], list[int]] = field(default_factory=lambda: ([], []))  # in each role
    partners: list[Partner] = field(default_factory=list)  # each once, the latest first
    habits: Reals = field(default_factory=lambda: np.zeros((3, 2)))
    degree: int = 0
    time: int = 0


def decays(ages: NDArray[np.int64] | Reals, scales: Reals) -> Reals:
    """[scale, event], the oldest first. What came before a pause of 16 spans is forgotten."""
    pauses = np.maximum.accumulate(np.diff(ages[::-1], prepend=0))[::-1]
    weights: Reals = np.exp(-ages / scales[:, None]) * (pauses < 16 * scales[:, None])
    return weights


def squash(sums: Sequence[float] | Reals, unit: float | Reals) -> Reals:
    logs: Reals = np.log1p(np.asarray(sums) / unit) / 2
    return logs


def log_seconds(seconds: Integers) -> Reals:
    logs: Reals = np.log1p(seconds) / 3 - 3
    return logs


class History:
    """What is known of each node once the log's first `seen` events have happened."""

    def __init__(self, source: Integers, destination: Integers, time: Integers) -> None:
        self.ends, self.time = np.stack([source, destination]), time
        self.nodes: defaultdict[int, Node] = defaultdict(Node)
        self.links: dict[tuple[int, int], int] = {}  # its latest event, in order of first use
        self.seen = 0

    def see(self, count: int) -> None:
        for event in range(self.seen, count):
            self.add(event, *self.ends[:, event].tolist())
        self.seen = count

    def add(self, event: int, source: int, destination: int) -> None:
        is_repeat = (source, destination) in self.links or (destination, source) in self.links
        self.links[source, destination] = event
        met = {}
        for own, other in (source, destination), (destination, source):
            theirs = self.nodes[other]
            previous = theirs.partners[0].node if theirs.partners else other
            met[own] = Partner(other, theirs.degree, previous)
        for own, partner in met.items():
            node = self.nodes[own]
            idle = self.time[event] - node.time if node.degree else 0
            habits = [np.log1p(partner.place) / 2 - 1, 2 * is_repeat, np.log1p(idle) / 4]
            node.degree, node.time = node.degree + 1, self.time[event]
            node.habits += (np.c_[habits] - node.habits) / np.minimum(node.degree, [4, 128])
            others = [each for each in node.partners if each.node != partner.node]
            node.partners = [partner, *others][:PARTNERS]
        self.nodes[source].events[0].append(event)
        self.nodes[destination].events[1].append(event)

    def profile(self, number: int) -> Reals:
        """Its activity in each role, with ages in events, and its habits."""
        node = self.nodes[number]
        sent, received = (np.array(events, np.int64) for events in node.events)
        received = received[self.ends[0, received] != number]  # a loop counts once
        activity = [decays(self.seen - 1 - own, EVENT_SCALES).sum(1) for own in (sent, received)]
        return np.concatenate([squash(np.concatenate(activity), 0.25), node.habits.ravel()])

    def overlap(self, source: int, candidate: int) -> Reals:
        """How the candidate's partners stand to the source's partners and to theirs, its peers."""
        own, theirs = self.nodes[source].partners, self.nodes[candidate].partners
        weights = {each.node: np.array([FAST**rank, SLOW**rank]) for rank, each in enumerate(own)}
        ranks = {each.node: rank for rank, each in enumerate(theirs)}
        peers: defaultdict[int, Reals] = defaultdict(lambda: np.zeros(2))
        after = before = around = 0.0
        for rank, partner in enumerate(own[:FOLLOWED]):
            onward = self.nodes[partner.node].partners
            for peer in (each for each in onward if each.node in ranks and each.node != source):
                peers[peer.node] += weights[partner.node] / len(onward) ** 0.5
                if apart := theirs[ranks[peer.node]].place - peer.place:
                    after += USUAL**rank * max(1 / apart, 0)
                    before += USUAL**rank * max(-1 / apart, 0)
                    around += USUAL**rank / (1 + (apart / 16) ** 2)
        zero = np.zeros(2)
        earlier = [each.previous for each in theirs if each.previous != each.node]
        sums = [
            *sum(peers.values(), zero),
            sum(weight[1] ** 2 for weight in peers.values()),
            sum(weight[1] * USUAL ** ranks[node] for node, weight in peers.items()),
            after,
            before,
            around,
            len(peers),
            sum(weights[node][1] for node in ranks if node in weights),
            *sum((weights[node] for node in earlier if node in weights), zero),
            *weights.get(candidate, zero),
            len(theirs),
        ]
        return squash(sums, np.where(np.isin(np.arange(OVERLAP_WIDTH), [7, 13]), 1, 0.125))

    def link(self, source: int, candidate: int) -> Reals:
        parts = [self.profile(source), self.profile(candidate), self.overlap(source, candidate)]
        return np.concatenate(parts)

    def levels(self, event: int, end: int, features: Reals) -> Reals:
        """The event's features beside those of its end's earlier events in the same role."""
        past = self.nodes[int(self.ends[end, event])].events[end]
        if not past:
            return np.zeros(8 * features.shape[1])
        weights = decays(self.time[past[-1]] - self.time[past], TIME_SCALES[:4])
        levels = np.log(weights @ np.exp(features[past].clip(-16, 16)) / weights.sum(1)[:, None])
        excess = (features[event] - levels).clip(min=0)
        return np.concatenate([2 * (levels[:3] - levels[3]), levels[3:], 2 * excess]).T.ravel()

    def counts(self, event: int, end: int, role: int) -> Reals:
        past = self.nodes[int(self.ends[end, event])].events[role]
        ages = self.time[event] - self.time[past]
        idle = log_seconds(ages[-1:]) if past else [0]
        return np.concatenate([squash(decays(ages, TIME_SCALES).sum(1), 1), idle])

    def meetings(self, event: int) -> Reals:
        """Whether the event's pair has met in each direction, and how long ago."""
        source, destination = self.ends[:, event].tolist()
        both = [self.links.get(link, -1) for link in ((source, destination), (destination, source))]
        gap = log_seconds(self.time[event] - self.time[max(both)]) if max(both) >= 0 else 0
        return np.array([2 * (both[0] >= 0), 2 * (both[1] >= 0), gap])

    def past_labels(self, event: int, end: int, role: int, labels: Integers, delay: float) -> Reals:
        """A label is due once an event has been seen that is at least `delay` later."""
        past = np.array(self.nodes[int(self.ends[end, event])].events[role], np.int64)
        due = past[self.time[past] + delay <= self.time[self.seen - 1]]
        if not len(due):
            return np.zeros(12)
        is_positive = labels[due] == 1
        shares = decays(self.time[due[-1]] - self.time[due], TIME_SCALES)
        weights = decays(self.time[event] - delay - self.time[due], TIME_SCALES)
        flagged = self.ends[1 - role, due[is_positive][-FLAGGED:]]
        rates = 4 * (shares @ is_positive) / shares.sum(1)
        last = [np.log1p(weights[-1].sum()) / 2, 4 * (self.ends[1 - end, event] in flagged)]
        return np.concatenate([rates, 2 * np.log1p(weights @ is_positive), last])

    def base_rates(self, labels: Integers, delay: float) -> Reals:
        """The log odds of a positive among the whole graph's latest events that are due."""
        times = self.time[: self.seen]
        due = labels[: self.seen][times + delay <= times[-1:]] == 1
        odds = [(due[-n:].sum() + 0.5) / ((~due[-n:]).sum() + 1) for n in (32, 256, 2048)]
        rates: Reals = np.log(odds) / 2 + 1
        return rates

    def sample(
        self, event: int, first: int, destinations: Integers, draws: Reals
    ) -> tuple[list[int], list[float]]:
        """For an event of the batch that starts at `first`: its destination, two popular negatives,
        a partner and a uniform one, and the log of each one's chance beside a uniform draw's."""
        popular = self.ends[1, max(0, first - WINDOW) : first]
        own = np.array([each.node for each in self.nodes[int(self.ends[0, event])].partners])
        hard = [pool for pool in (popular, popular, own) if len(pool)]
        pools = hard + [destinations] * (len(draws) - len(hard))
        drawn = [pool[int(draw * len(pool))] for pool, draw in zip(pools, draws, strict=True)]
        nodes = [int(node) for node in (self.ends[1, event], *drawn)]
        chances = [sum(np.mean(pool == node) for pool in hard) for node in nodes]
        return nodes, [np.log(len(pools) - len(hard) + p * len(destinations)) for p in chances]
