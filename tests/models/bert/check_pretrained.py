"""Paceline's predictions against Transformers', on hub models and on what Paceline trains."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, XLNetTokenizer, logging

from tiny_models import tiny_model

TEXT = Path(os.environ.get("PACELINE_DATA", Path(__file__).parents[4] / "shared" / "data")) / "text"
TASK = Path(__file__).parent / "task" / "rows.csv"
TOKENIZERS = {
    "bert": "google-bert/bert-base-multilingual-cased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "distilbert": "distilbert/distilbert-base-uncased",
}


def paceline(*arguments):
    command = [sys.argv[1], *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(label, name, data, columns, max_length=512):
    model, report = AutoModelForSequenceClassification.from_pretrained(
        name, output_loading_info=True
    )
    assert not report["missing_keys"] and not report["mismatched_keys"], report
    assert model.dtype == torch.float32
    tokenizer = AutoTokenizer.from_pretrained(name)
    ours = paceline("predict", name, data, "--precision", "fp32")["rows"]
    assert len(ours) == len(columns[0])
    worst = 0
    order = sorted(range(len(ours)), key=lambda i: len(columns[0][i]))  # for less padding
    for start in range(0, len(ours), 16):
        chosen = order[start : start + 16]
        texts = [[column[i] for i in chosen] for column in columns]
        batch = tokenizer(
            *texts, padding=True, truncation=True, max_length=max_length, return_tensors="pt"
        )
        with torch.no_grad():
            best = model(**batch).logits.softmax(-1).max(-1)
        for i, probability, index in zip(chosen, *best, strict=True):
            row = ours[i]
            assert row["label"] == model.config.id2label[int(index)], (label, i, row)
            miss = abs(row["probability"] - float(probability))
            assert miss < 1e-4, (label, i, row)
            worst = max(worst, miss)
    print(f"{label}: the same label on all {len(ours)} rows, and probabilities within {worst:.0e}")


def tokenizer_for(kind, rows):
    if kind in TOKENIZERS:
        return AutoTokenizer.from_pretrained(TOKENIZERS[kind])
    words = sorted({"▁" + word for row in rows for word in row[0].split()})
    specials = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    return XLNetTokenizer(vocab=[(piece, -1.0) for piece in [*specials, "▁", *words]])


def check_round_trips(scratch):
    """From a bare encoder in 16 bits, on pairs, some of which are cut."""
    rows = list(csv.reader(TASK.read_text().splitlines()))[1:]
    columns = [[row[0] for row in rows], [f"{row[0]} déjà 東京 🙂" for row in reversed(rows)]]
    data = scratch / "pairs.csv"
    with data.open("w", encoding="utf-8") as file:
        labels = [row[1].replace("-1", "bad") for row in rows]
        csv.writer(file).writerows(
            [("sentence1", "sentence2", "label"), *zip(*columns, labels, strict=True)]
        )
    for number, kind in enumerate([*TOKENIZERS, "xlnet"]):
        base, run = scratch / kind, scratch / f"{kind}-run"
        tokenizer = tokenizer_for(kind, rows)
        tokenizer.save_pretrained(base)
        encoder = tiny_model(kind, vocab_size=len(tokenizer)).base_model
        encoder.to((torch.float16, torch.bfloat16)[number % 2]).save_pretrained(base)
        paceline(
            "train", "bert", data, "--model", base, "--out", run, "--lr", 0.02, "--max-length", 18
        )
        compare(f"a small {kind} that Paceline trained", run, data, columns, 18)


def main():
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        check_round_trips(Path(scratch))
    dev = TEXT / "sst2" / "dev.tsv"
    if not dev.exists():
        print(f"skipped: {dev} is absent")
        return
    sentences = [line.split("\t")[0] for line in dev.read_text().splitlines()[1:]]
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    compare(name, name, dev, [sentences])


if __name__ == "__main__":
    main()
