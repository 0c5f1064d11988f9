"""Loads a resnet20 into PyTorch: python resnet20.py RUN IMAGE...

timm has no such architecture, so it is put together here from timm's blocks. Every other ResNet
that Paceline trains needs only timm.create_model("local-dir:RUN", pretrained=True)."""

import json
import sys
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file
from timm.data import create_transform, resolve_data_config
from timm.models.resnet import BasicBlock, make_blocks
from torch import nn


def resnet20(
    channels: int, classes: int, depths: Sequence[int] = (3, 3, 3), block: Any = BasicBlock
) -> nn.Sequential:
    widths = tuple(16 << stage for stage in range(len(depths)))
    stages, _ = make_blocks(
        (block,) * len(depths), widths, tuple(depths), 16, norm_layer=nn.BatchNorm2d
    )
    layers = [
        ("conv1", nn.Conv2d(channels, 16, 3, padding=1, bias=False)),
        ("bn1", nn.BatchNorm2d(16)),
        ("act1", nn.ReLU()),
        *stages,
        ("global_pool", nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())),
        ("fc", nn.Linear(widths[-1] * block.expansion, classes)),
    ]
    return nn.Sequential(OrderedDict(layers))


def main() -> None:
    run = Path(sys.argv[1])
    config = json.loads((run / "config.json").read_text(encoding="utf-8"))
    channels = config["model_args"]["in_chans"]
    model = resnet20(channels, config["num_classes"]).eval()
    model.load_state_dict(load_file(run / "model.safetensors"))
    transform = create_transform(**resolve_data_config(pretrained_cfg=config["pretrained_cfg"]))
    for path in sys.argv[2:]:
        image = transform(Image.open(path).convert("L" if channels == 1 else "RGB"))
        with torch.no_grad():
            probability, best = model(image[None])[0].softmax(0).max(0)
        print(f"{path},{config['label_names'][best]},{probability:.6f}")


if __name__ == "__main__":
    main()
