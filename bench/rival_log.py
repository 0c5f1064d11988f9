"""An event log, its split and the rule for ranking, for rivals that share no code with Paceline."""

import csv
import gzip
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Settings = dict[str, Any]
DAY = 86_400


def seconds(text: str) -> float:
    return datetime.fromisoformat(text + "+00:00").timestamp() if ":" in text else float(text)


def numbered(names: list[str]) -> Array:
    """Numbers in order of first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])


class Log:
    """Events in order of time, split 70/15/15 at time quantiles, ties to the earlier part."""

    def __init__(self, path: Path, source: str, destination: str, time: str) -> None:
        with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
            self.rows = sorted(csv.DictReader(file), key=lambda row: seconds(row[time]))
        self.source = numbered([row[source] for row in self.rows])
        self.destination = numbered([row[destination] for row in self.rows])
        self.time = np.array([seconds(row[time]) for row in self.rows])
        first, second = np.searchsorted(self.time, np.quantile(self.time, (0.7, 0.85)), "right")
        self.train, self.val, self.test = np.split(np.arange(len(self.time)), (first, second))
        self.sources, self.destinations = self.source.max() + 1, self.destination.max() + 1
        self.own = [np.flatnonzero(self.source == each) for each in range(self.sources)]
        self.seen = np.r_[0, np.maximum.accumulate(self.destination) + 1]

    def queries(self, part: Array, most: int | None = None) -> list["Query"]:
        """A part's events, grouped by time and source: all groups, or `most` evenly spaced."""
        groups: dict[tuple[int, int], list[int]] = {}
        for event, known in zip(part, np.searchsorted(self.time, self.time[part]), strict=True):
            groups.setdefault((known, self.source[event]), []).append(self.destination[event])
        chosen = list(groups.items())[:: -(-len(groups) // most) if most else 1]
        return [Query(self, known, source, np.array(true)) for (known, source), true in chosen]


class Query:
    """What a source took at one time. Only the log's first `known` events are earlier."""

    def __init__(self, log: Log, known: int, source: int, true: Array) -> None:
        self.known, self.true, self.candidates = known, true, log.seen[known]
        self.history = log.own[source][: np.searchsorted(log.own[source], known)]
        self.taken = log.destination[self.history]

    def ranks(self, scores: Array, leave_out: bool) -> Array:
        """Among the destinations seen earlier, less the other true ones; a tie counts half."""
        scores = scores[: self.candidates].copy()
        assert not np.isnan(scores).any()
        if leave_out:
            scores[self.taken] = -np.inf
        old = self.true[self.true < self.candidates]
        ours = scores[old, None]
        scores[old] = np.nan
        ranks = 1 + (scores > ours).sum(1) + (scores == ours).sum(1) / 2
        return np.append(ranks, np.full(len(self.true) - len(old), np.inf))


def quality(queries: list[Query], scores: Iterator[Array], leave_out: bool) -> dict[str, float]:
    pairs = zip(queries, scores, strict=True)
    ranks = np.concatenate([query.ranks(row, leave_out) for query, row in pairs])
    return {"mrr": np.mean(1 / ranks), "hits_at_10": np.mean(ranks <= 10), "events": len(ranks)}


def tune(choices: dict[str, list[Any]], score: Callable[[Settings], float]) -> Settings:
    """Coordinate ascent from the first of each choice, until no single change scores higher."""
    best = {name: values[0] for name, values in choices.items()}
    scores: dict[str, float] = {}

    def remembered(settings: Settings) -> float:
        if repr(settings) not in scores:
            scores[repr(settings)] = score(settings)
        return scores[repr(settings)]

    while True:
        before = best
        for name, values in choices.items():
            best = max([best, *(best | {name: value} for value in values)], key=remembered)
        if best == before:
            return best
