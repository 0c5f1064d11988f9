"""Boosted trees on running aggregates of an event log, tuned on validation AP."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

from rival_log import DAY, Array, Log, Settings, numbered, tune

WINDOWS = (3600, DAY, 7 * DAY, 30 * DAY, np.inf)
SEEDS = 3


def aggregates(log: Log, asked: Array, key: Array, values: Array, delay: float) -> Iterator[Array]:
    """For each event, over those whose `key` is its `asked` and that are more than `delay` older:
    each window's count, sum and mean of `values`, then the latest value and its age."""
    order, count = np.argsort(key, kind="stable"), len(key)
    places, sums = key[order] * count + order, np.r_[0, values[order].cumsum()]

    def before(age: float) -> Array:
        known = np.searchsorted(log.time, log.time - age)
        return np.asarray(np.searchsorted(places, asked * count + known))

    end = before(delay)
    for window in WINDOWS:
        start = before(delay + window)
        total = sums[end] - sums[start]
        yield from (end - start, total, total / np.where(end > start, end - start, np.nan))
    for latest in values[order[end - 1]], log.time - log.time[order[end - 1]]:
        yield np.where(end > before(np.inf), latest, np.nan)


def compete(log: Log, columns: list[Array], labels: Array) -> Settings:
    """The mean over seeds, with the settings and the number of trees that validation chooses."""
    table = np.column_stack(columns)
    table = table[:, np.isfinite(table[log.train]).any(0)]

    def fit(settings: Settings, seed: int) -> Array:
        trees = HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_iter=500,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=seed,
            **settings,
        )
        trees.fit(table[log.train], labels[log.train], X_val=table[log.val], y_val=labels[log.val])
        return np.asarray(trees.decision_function(table))

    choices: dict[str, list[object]] = {
        "max_leaf_nodes": [8, 4, 16, 32],
        "l2_regularization": [10, 1, 50],
        "min_samples_leaf": [20, 5, 100],
        "max_features": [0.3, 0.1, 0.7],
    }
    best = tune(choices, lambda tried: quality(log, [fit(tried, 0)], labels)["val"]["ap"])
    return quality(log, [fit(best, seed) for seed in range(SEEDS)], labels) | {"settings": best}


def quality(log: Log, runs: list[Array], labels: Array) -> Settings:
    return {
        name: {
            "ap": np.mean([average_precision_score(labels[part], run[part]) for run in runs]),
            "auc": np.mean([roc_auc_score(labels[part], run[part]) for run in runs]),
            "events": len(part),
        }
        for name, part in (("val", log.val), ("test", log.test))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("columns", nargs=4, help="the source, destination, time and label")
    parser.add_argument("--amount", help="a column")
    parser.add_argument("--delay", type=float, default=0, help="days until a label is known")
    parser.add_argument("--shared-ids", action="store_true", help="a node can be at either end")
    arguments = parser.parse_args()
    log = Log(arguments.log, *arguments.columns[:3])
    labels = np.array([float(row[arguments.columns[3]]) for row in log.rows])
    keys = [(log.source, log.source), (log.destination, log.destination)]
    if arguments.shared_ids:  # what each end gave and received, and what this source got back
        nodes = numbered([row[end] for end in arguments.columns[:2] for row in log.rows])
        one, other = ends = np.split(nodes, 2)
        keys = [(asked, key) for asked in ends for key in ends]
        keys.append((other * len(nodes) + one, one * len(nodes) + other))
    results, columns = {}, [log.time % DAY, (log.time // DAY + 3) % 7]
    if arguments.amount:
        amount = np.array([float(row[arguments.amount]) for row in log.rows])
        results["the amount alone"] = quality(log, [amount], labels)
        columns.append(amount)
        for asked, key in keys:
            history = list(aggregates(log, asked, key, amount, 0))
            columns += [*history, *(amount / np.maximum(mean, 0.01) for mean in history[2::3])]
        results["trees without labels"] = compete(log, columns, labels)
        print(results, file=sys.stderr, flush=True)
    for asked, key in keys:
        columns += aggregates(log, asked, key, labels, arguments.delay * DAY)
    results["trees with past labels"] = compete(log, columns, labels)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
