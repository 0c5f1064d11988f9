"""Recommenders without a network, tuned on validation. Takes LOG SOURCE DESTINATION TIME."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from rival_log import DAY, Array, Log, Query, Settings, quality, tune

TUNING_QUERIES = 3000
TIE_BREAK = 1e-9
DECAYS = [
    *(("power", exponent) for exponent in (1, 0, 0.5, 1.5)),
    *(("events", half_life) for half_life in (1, 2, 4, 8, 16, 64)),
    *(("seconds", half_life) for half_life in (60, 600, DAY, 7 * DAY, 30 * DAY, 120 * DAY)),
]


def popularity(log: Log, queries: list[Query], days: float) -> Iterator[Array]:
    """Counts with a half-life of `days`. All-time counts break their ties."""
    recent, total, done = np.zeros(log.destinations), np.zeros(log.destinations), 0
    for query in queries:
        new, now = slice(done, query.known), log.time[query.known - 1]
        recent *= 0.5 ** (max(now - log.time[done - 1], 0) / DAY / days)
        np.add.at(recent, log.destination[new], 0.5 ** ((now - log.time[new]) / DAY / days))
        np.add.at(total, log.destination[new], TIE_BREAK)
        done = query.known
        yield recent + total


def own_past(log: Log, queries: list[Query], decay: tuple[str, float]) -> Iterator[Array]:
    """The source's own destinations, each event with a weight that falls with its age."""
    unit, scale = decay
    for query in queries:
        times = log.time[query.history]
        later = len(times) - np.searchsorted(times, times, "right")
        age = times[-1:] - times if unit == "seconds" else later
        weights = (1.0 + age) ** -scale if unit == "power" else 0.5 ** np.minimum(age / scale, 99)
        yield np.bincount(query.taken, weights, log.destinations)


def item_knn(log: Log, queries: list[Query], settings: Settings) -> Iterator[Array]:
    """Sums, over the source's items j, both(i, j) / (takers(i)^a takers(j)^(1 - a)).

    The asymmetry a = 0.5 gives the cosine, and shrinkage is added to the takers.
    """
    codes = log.source * log.destinations + log.destination
    pairs, first, slot = np.unique(codes, return_index=True, return_inverse=True)
    took = csr_array((np.ones(len(pairs)), np.divmod(pairs, log.destinations)))
    took.data[:] = 0  # in the order of `pairs`
    taken_by = took.T  # shares the data
    is_first = (first[slot] == np.arange(len(codes))).astype(float)
    takers, done = np.full(log.destinations, settings["shrinkage"] + TIE_BREAK), 0
    ours, theirs, asymmetry = np.empty_like(takers), np.empty_like(takers), settings["asymmetry"]
    for query, own in zip(queries, own_past(log, queries, settings["decay"]), strict=True):
        new, done = slice(done, query.known), query.known
        took.data[slot[new]] = 1
        items = log.destination[new]
        np.add.at(takers, items, is_first[new])
        ours[items], theirs[items] = takers[items] ** (asymmetry - 1), takers[items] ** -asymmetry
        ours[query.candidates :] = theirs[query.candidates :] = 0
        yield taken_by @ (took @ (own * ours)) * theirs


def scores(log: Log, queries: list[Query], settings: Settings) -> Iterator[Array]:
    """A sum of item-kNN and the source's own past, times a power of recent popularity."""
    terms = []
    if "shrinkage" in settings:
        terms.append((1, item_knn(log, queries, settings)))
    if settings.get("own"):
        terms.append((settings["own"], own_past(log, queries, settings["own_decay"])))
    for recent in popularity(log, queries, settings.get("days", np.inf)):
        total = recent * (TIE_BREAK / recent.max())
        for weight, rows in terms:
            row = next(rows)
            total += row * (weight / (row.max() or 1))
        if settings.get("boost"):
            total *= (recent + settings["prior"]) ** settings["boost"]
        yield total


def main() -> None:
    log = Log(Path(sys.argv[1]), *sys.argv[2:])
    sample = log.queries(log.val, TUNING_QUERIES)
    parts = {"val": log.queries(log.val), "test": log.queries(log.test)}
    results = {}

    def measure(queries: list[Query], settings: Settings) -> dict[str, float]:
        return quality(queries, scores(log, queries, settings), settings.get("leave_out", False))

    def compete(name: str, fixed: Settings, **choices: list[object]) -> Settings:
        best = fixed | tune(choices, lambda tried: measure(sample, fixed | tried)["mrr"])
        results[name] = {part: measure(parts[part], best) for part in parts} | {"settings": best}
        print(name, results[name], file=sys.stderr, flush=True)
        return best

    days: list[object] = [7, 0.25, 1, 3, 14, 30, 90, 365, 1000]
    compete("popular", {}, leave_out=[False, True])
    recent = {"days": compete("recently popular", {}, leave_out=[False, True], days=days)["days"]}
    own = compete("own past", recent | {"own": 1}, own_decay=[*DECAYS])
    knn = compete(
        "item-kNN",
        recent,
        leave_out=[False, True],
        decay=[*DECAYS],
        shrinkage=[0, 3, 10, 30, 100],
        asymmetry=[0.5, 0.35, 0.65, 0.8, 1],
    )
    compete(
        "blend of these",
        knn | {"own_decay": own["own_decay"]},
        own=[0] if knn["leave_out"] else [0, 0.1, 0.3, 1, 3, 10],
        boost=[0, 0.03, 0.1, 0.2, 0.5, 1],
        days=[recent["days"], *days[2::2]],
        prior=[1, 0.1, 10],
    )
    print(json.dumps(results))


if __name__ == "__main__":
    main()
