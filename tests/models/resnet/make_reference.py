"""Writes what PyTorch computes for a ResNet, in float64, for test_pytorch.c.

MODEL is "basic" or "bottleneck", for a tiny one, or the name of a real architecture.

One ReLU that rounding turns the other way changes a gradient far more than rounding does. So before
each step, layer by layer, the biases are nudged until no ReLU's input is near zero; and the first
convolution, until max pooling has no near ties. The file holds the nudges, for the test to make."""

import argparse
import sys
from functools import partial
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file
from timm.models.resnet import Bottleneck
from torch import nn

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))
from paceline.twins.resnet import resnet20

STEPS, CLASSES, RATE = 10, 19, 0.002
MOST_NUDGE, NEAR_TIE = 0.05, 2e-5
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


def nudge_bias(bias, nudges, _, inputs):
    """Moves each channel so that zero lies in the middle of the widest gap near it."""
    values = inputs[0].detach().transpose(0, 1).flatten(1).clamp(-MOST_NUDGE, MOST_NUDGE)
    edges = values.new_tensor([-MOST_NUDGE, MOST_NUDGE]).expand(len(values), 2)
    values = torch.cat([values, edges], 1).sort().values
    widest = values.diff().argmax(1, keepdim=True)
    middles = (values.gather(1, widest) + values.gather(1, widest + 1)).flatten() / 2
    nudges.append(-middles.float())
    bias.data += nudges[-1]
    return inputs[0] + nudges[-1][:, None, None]


@torch.no_grad()
def nudge_stem(norm, nudges, convolution, inputs):
    """Stirs each channel's weights until every pooled maximum stands clear, or is an exact tie."""
    weights = convolution.weight
    nudges.append(torch.zeros_like(weights))
    while True:
        maps = convolution.forward(inputs[0])
        maps *= (norm.weight.sign() / maps.std((0, 2, 3)))[:, None, None]
        windows = nn.functional.pad(maps, (1,) * 4, value=-1e9).unfold(2, 3, 2).unfold(3, 3, 2)
        gaps = windows.amax((4, 5), keepdim=True) - windows
        near = ((gaps > 1e-12) & (gaps < NEAR_TIE)).transpose(0, 1).flatten(1).any(1)
        if not near.any():
            return
        stir = 1e-4 * torch.randn_like(weights) * near[:, None, None, None]
        weights += stir
        nudges[-1] += stir


def train(model, pixels, labels):
    model.double()
    nudges, hooks = {}, []
    for name, layer in model.named_modules():
        if name.rpartition(".")[2] in ("act1", "act2", "act3"):
            bias = name.replace("act", "bn") + ".bias"
            hook = partial(nudge_bias, model.get_parameter(bias), nudges.setdefault(bias, []))
            hooks.append(layer.register_forward_pre_hook(hook))
        elif isinstance(layer, nn.MaxPool2d):
            hook = partial(nudge_stem, model.bn1, nudges.setdefault("conv1.weight", []))
            hooks.append(model.conv1.register_forward_pre_hook(hook))
    channels = pixels.shape[-1]
    images = (pixels / 255 - torch.tensor(MEANS[:channels])) / torch.tensor(DEVIATIONS[:channels])
    images = images.permute(0, 3, 1, 2).contiguous().double()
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
    for hook in hooks:
        hook.remove()
    for name, made in nudges.items():  # a last one takes the others back
        made.append(-torch.stack(made).sum(0))
        model.get_parameter(name).data += made[-1]
        stored[f"nudges.{name}"] = torch.stack(made)
    stored.update({f"after.{n}": v for n, v in model.state_dict().items() if v.ndim})
    return {**stored, "losses": torch.tensor(losses), "predicted": model.eval()(images).detach()}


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
    stored = {name: values.half() for name, values in start.items()}
    stored.update({name: v.flatten().float() for name, v in train(model, pixels, labels).items()})
    stored.update(pixels=pixels.half(), labels=labels.float())
    save_file(stored, options.out, {"model": options.model})


if __name__ == "__main__":
    main()
