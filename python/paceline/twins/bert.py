"""Fine-tunes Transformers' model of the BERT family as `paceline train bert` does."""

import csv
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from paceline.twins._draws import Integers
from paceline.twins._workload import Classifier, Setup, groups


def read_texts(path: Path) -> tuple[list[str], Integers]:
    """A table as SST-2's: a header, then a text, a tab and a class's number."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return [row[0].strip() for row in rows], np.array([int(row[1]) for row in rows])


def decays(name: str, weights: Tensor) -> bool:
    return weights.ndim > 1 and "bias" not in name


class Training(Classifier):
    order_stream = 2
    clip = 1.0

    def __init__(self, setup: Setup) -> None:
        (texts, labels), (val_texts, val_labels) = read_texts(setup.data), read_texts(setup.val)
        super().__init__(setup, labels, val_labels)
        tokenizer = AutoTokenizer.from_pretrained(setup.model)
        tokens = tokenizer(
            texts + val_texts,
            padding=True,
            truncation=True,
            max_length=setup.size,
            return_tensors="np",
        )
        self.lengths = tokens["attention_mask"].sum(1)
        self.pads_left = tokenizer.padding_side == "left"
        self.tokens = {name: torch.from_numpy(x).to(setup.device) for name, x in tokens.items()}
        model = AutoModelForSequenceClassification.from_pretrained(
            setup.model, num_labels=int(labels.max()) + 1
        )
        self.model = model.to(setup.device, setup.dtype)
        self.set_training(True)
        if model.config.model_type == "distilbert":
            self.tokens.pop("token_type_ids", None)
        self.optimiser = torch.optim.AdamW(
            groups(self.model, setup.weight_decay, decays), fused=setup.fused
        )

    def logits(self, rows: Integers, placed: Tensor) -> Tensor:
        """A batch is padded to its longest row. Without padding it needs no mask."""
        longest, shortest = int(self.lengths[rows].max()), int(self.lengths[rows].min())
        columns = slice(-longest, None) if self.pads_left else slice(longest)
        batch = {name: x[:, columns][placed] for name, x in self.tokens.items()}
        if shortest == longest:
            del batch["attention_mask"]
        logits: Tensor = self.model(**batch).logits
        return logits
