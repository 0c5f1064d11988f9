"""Writes what Transformers computes for a model, without dropout, for test_transformers.c.

MODEL is an architecture, for a small random model, or the name of a pretrained one."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification

from tiny_models import SIZES, tiny_model

STEPS = 10


def make_batch(config, lengths):
    """Sequences side by side, and the same as Transformers' padded arguments."""
    left = config.model_type == "xlnet"
    count, longest = len(lengths), max(lengths)
    ids = torch.randint(config.vocab_size, (count, longest))
    ids[0, 1] = config.pad_token_id  # as when a text spells out the pad token
    types = torch.zeros_like(ids)
    mask = torch.zeros_like(ids)
    for row, length in enumerate(lengths):
        start = longest - length if left else 0
        mask[row, start : start + length] = 1
        types[row, start + length // 2 :] = left or getattr(config, "type_vocab_size", 1) > 1
    if left:
        types[:, -1] = 2
    ids[mask == 0] = config.pad_token_id
    labels = torch.randint(config.num_labels, (count,))
    stored = {
        "ids": ids[mask == 1],
        "types": types[mask == 1],
        "lengths": torch.tensor(lengths),
        "labels": labels,
    }
    arguments = {"input_ids": ids, "attention_mask": mask, "labels": labels}
    if config.model_type != "distilbert":
        arguments["token_type_ids"] = types
    return stored, arguments


def train(model, arguments, rate):
    learnt = dict(model.named_parameters())
    plain = {n for n in learnt if "bias" in n or "norm" in n.lower()}
    groups = [
        {"params": [learnt[n] for n in learnt if n not in plain], "weight_decay": 0.1},
        {"params": [learnt[n] for n in learnt if n in plain], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=rate, fused=True)
    stored, losses = {}, []
    for step in range(STEPS):
        optimiser.zero_grad()
        output = model(**arguments)
        output.loss.backward()
        losses.append(output.loss.item())
        if step == 0:
            stored["logits"] = output.logits.detach()
            for name, weights in learnt.items():
                if weights.grad is not None:
                    stored[f"gradient.{name}"] = weights.grad.flatten().clone()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
    stored.update({f"after.{name}": weights.detach().flatten() for name, weights in learnt.items()})
    return {**stored, "losses": torch.tensor(losses), "rate": torch.tensor([rate])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    torch.manual_seed(0)
    if options.model in SIZES:
        model, lengths, rate = tiny_model(options.model), [7, 61, 2, 17, 1, 32], 1e-3
    else:
        model = AutoModelForSequenceClassification.from_pretrained(options.model, num_labels=3)
        lengths, rate = [9, 20, 5], 1e-5
    model.eval().save_pretrained(options.out)
    stored, arguments = make_batch(model.config, lengths)
    stored.update(train(model, arguments, rate))
    save_file({n: v.float() for n, v in stored.items()}, options.out / "reference.safetensors")


if __name__ == "__main__":
    main()
