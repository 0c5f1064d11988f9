"""SASRec (Kang and McAuley 2018) with full cross-entropy, stopped early on validation MRR.

Takes LOG SOURCE DESTINATION TIME, and the most CPU seconds that one fit may take.
"""

import copy
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from rival_log import DAY, Array, Log, Query, Settings, quality

LENGTH, WIDTH, BLOCKS, DROPOUT = 50, 64, 2, 0.2
BATCH, RATE, PATIENCE, STOPPING_QUERIES = 16, 3e-3, 8, 1500


class SASRec(nn.Module):
    def __init__(self, items: int) -> None:
        super().__init__()
        self.items = nn.Parameter(0.02 * torch.randn(items, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(LENGTH, WIDTH))
        self.enter = nn.Sequential(nn.LayerNorm(WIDTH), nn.Dropout(DROPOUT))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 1, WIDTH, DROPOUT, batch_first=True)
            for _ in range(BLOCKS)
        )

    def forward(self, sequences: list[Array]) -> Tensor:
        """Padding goes at the end, where the causal mask hides it."""
        ids = pad_sequence([torch.from_numpy(each) for each in sequences], batch_first=True)
        states = self.enter(self.items[ids] + self.positions[: ids.shape[1]])
        mask = nn.Transformer.generate_square_subsequent_mask(ids.shape[1])
        for block in self.blocks:
            states = block(states, mask, is_causal=True)
        return states


def windows(log: Log, baskets: bool, random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Inputs and targets. With `baskets`, a target is any later event up to the next time's end."""
    for own in log.own:
        own = own[own < len(log.train)]
        times, targets = log.time[own], np.arange(1, len(own))
        if baskets:
            following = np.minimum(np.searchsorted(times, times[:-1], "right"), len(own) - 1)
            targets = random.integers(targets, np.searchsorted(times, times[following], "right"))
        items = log.destination[own]
        for start in range(-random.integers(LENGTH) * (len(own) > LENGTH), len(targets), LENGTH):
            part = slice(max(start, 0), start + LENGTH)
            if len(targets):
                yield items[:-1][part], items[targets[part]]


def scores(model: SASRec, log: Log, queries: list[Query]) -> Iterator[Array]:
    """Items that training lacks come last. Without a history, the last 30 days' counts rank."""
    model.eval()
    trained = len(model.items)
    for start in range(0, len(queries), 64):
        batch = queries[start : start + 64]
        histories = [query.taken[query.taken < trained][-LENGTH:] for query in batch]
        with torch.no_grad():
            states = model([each if len(each) else np.zeros(1, int) for each in histories])
            logits = states[range(len(batch)), [len(h) - 1 for h in histories]] @ model.items.T
        for query, history, row in zip(batch, histories, logits.numpy(), strict=True):
            if len(history):
                yield np.append(row, np.full(log.destinations - trained, row.min() - 1))
            else:
                since = np.searchsorted(log.time, log.time[query.known] - 30 * DAY)
                yield 1.0 * np.bincount(
                    log.destination[since : query.known], None, log.destinations
                )


def fit(log: Log, baskets: bool, seconds: float) -> tuple[float, SASRec, Settings]:
    torch.manual_seed(0)
    random, model = np.random.default_rng(0), SASRec(log.seen[len(log.train)])
    optimiser = torch.optim.AdamW(model.parameters(), RATE, (0.9, 0.98), fused=True)
    average = torch.optim.swa_utils.AveragedModel(
        model, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn(0.99)
    )
    sample, deadline = log.queries(log.val, STOPPING_QUERIES), time.process_time() + seconds
    best, epoch, best_epoch = 0.0, 0, 0
    while epoch < best_epoch + PATIENCE and (not epoch or time.process_time() < deadline):
        epoch += 1
        examples = list(windows(log, baskets, random))
        for batch in np.array_split(random.permutation(len(examples)), -(-len(examples) // BATCH)):
            inputs, targets = zip(*(examples[index] for index in batch), strict=True)
            states = model(list(inputs))
            real = torch.arange(states.shape[1]) < torch.tensor([[len(each)] for each in inputs])
            logits = states[real] @ model.items.T
            nn.functional.cross_entropy(logits, torch.tensor(np.concatenate(targets))).backward()
            optimiser.step()
            optimiser.zero_grad()
            average.update_parameters(model)
        rows = list(scores(average.module, log, sample))
        mrr, leave_out = max((quality(sample, iter(rows), x)["mrr"], x) for x in (False, True))
        print(f"epoch {epoch}: validation MRR {mrr:.4f}", file=sys.stderr, flush=True)
        if mrr > best:
            best, best_epoch, kept = mrr, epoch, copy.deepcopy(average.module)
            settings = {"baskets": baskets, "leave_out": leave_out, "best_epoch": epoch}
    return best, kept, settings | {"epochs": epoch, "converged": epoch >= best_epoch + PATIENCE}


def main() -> None:
    torch.set_num_threads(1)
    log = Log(Path(sys.argv[1]), *sys.argv[2:5])
    mostly_baskets = len(log.queries(log.train)) < len(log.train) / 2
    fits = [fit(log, baskets, float(sys.argv[5])) for baskets in {False, mostly_baskets}]
    _, model, settings = max(fits, key=lambda each: each[0])
    result = {"settings": settings}
    for name, queries in ("val", log.queries(log.val)), ("test", log.queries(log.test)):
        result[name] = quality(queries, scores(model, log, queries), settings["leave_out"])
    print(json.dumps({"SASRec": result}))


if __name__ == "__main__":
    main()
