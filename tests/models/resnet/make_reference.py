"""Writes what PyTorch computes for a ResNet, in float64, for test_pytorch.c.

MODEL is "basic" or "bottleneck", for a tiny one, or the name of a real architecture."""

import argparse
import copy
import sys
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file
from timm.models.resnet import Bottleneck
from torch import nn

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))
from paceline.twins.resnet import resnet20

STEPS, CLASSES, RATE = 10, 19, 0.002
MEANS, DEVIATIONS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def build(name):
    """The model, and the shape of its batch."""
    if name == "basic":
        return resnet20(1, CLASSES, (1, 1)), (6, 15, 15, 1)
    if name == "resnet20":
        return resnet20(3, CLASSES), (8, 32, 32, 3)
    if name != "bottleneck":
        return timm.create_model(name, num_classes=CLASSES), (6, 96, 96, 3)
    model = resnet20(3, CLASSES, (2, 1), Bottleneck)
    model.conv1 = nn.Conv2d(3, 16, 7, 2, 3, bias=False)
    model.act1 = nn.Sequential(nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    return model, (5, 41, 41, 3)


def train(model, pixels, labels, dtype):
    model = copy.deepcopy(model).to(dtype)
    channels = pixels.shape[-1]
    images = (pixels / 255 - torch.tensor(MEANS[:channels])) / torch.tensor(DEVIATIONS[:channels])
    images = images.permute(0, 3, 1, 2).contiguous().to(dtype)
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in model.parameters() if p.ndim == 1]},
    ]
    optimiser = torch.optim.SGD(groups, RATE, momentum=0.9, nesterov=True)
    stored, losses = {}, []
    for step in range(STEPS):
        optimiser.zero_grad()
        logits = model(images)
        loss = nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
        loss.backward()
        losses.append(loss.item())
        if step == 0:
            stored["logits"] = logits.detach()
            stored.update({f"gradient.{n}": p.grad.clone() for n, p in model.named_parameters()})
        optimiser.step()
    stored.update({f"after.{n}": v for n, v in model.state_dict().items() if v.ndim})
    return {**stored, "losses": torch.tensor(losses), "predicted": model.eval()(images).detach()}


def largest_miss(rough, exact, prefix, start):
    names = [name for name in exact if name.startswith(prefix)]
    spans = [(exact[n] - start.get(n.removeprefix(prefix), 0)).norm() for n in names]
    return max((rough[n] - exact[n]).norm() / span for n, span in zip(names, spans, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    torch.manual_seed(0)
    model, shape = build(options.model)
    start = {name: values for name, values in model.state_dict().items() if values.ndim}
    for name, values in start.items():
        if values.ndim == 1:  # no norm may be the identity, or zero
            scale = 0.2 if values.abs().sum() == 0 and name.endswith("weight") else 1
            values.copy_(scale * (values + torch.rand_like(values) - 0.3))
        values.copy_(values.half())  # which halves the file
    pixels = torch.randint(256, shape).float()
    pixels[:, :4] = 0  # a plain background gives the pooling ties
    labels = torch.randint(CLASSES, shape[:1])
    exact, rough = (train(model, pixels, labels, kind) for kind in (torch.float64, torch.float32))
    misses = [
        largest_miss(rough, exact, "gradient.", {}),
        largest_miss(rough, exact, "after.", start),
    ]
    stored = {name: values.flatten().float() for name, values in exact.items()}
    stored.update({name: values.half() for name, values in start.items()})
    stored.update(
        pixels=pixels.half(), labels=labels.float(), fp32_misses=torch.tensor(misses).float()
    )
    save_file(stored, options.out, {"model": options.model})


if __name__ == "__main__":
    main()
