"""Loads a resnet20 into PyTorch: python resnet20.py RUN IMAGE...

timm has no such architecture, so paceline.twins puts it together from timm's blocks. Every other
ResNet that Paceline trains needs only timm.create_model("local-dir:RUN", pretrained=True)."""

import json
import sys
from pathlib import Path

import torch
from PIL import Image
from timm.data import create_transform, resolve_data_config

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))  # unless it is installed
from paceline.twins.resnet import load


def main() -> None:
    run = Path(sys.argv[1])
    config = json.loads((run / "config.json").read_text(encoding="utf-8"))
    channels = config["model_args"]["in_chans"]
    model = load(run).eval()
    transform = create_transform(**resolve_data_config(pretrained_cfg=config["pretrained_cfg"]))
    for path in sys.argv[2:]:
        image = transform(Image.open(path).convert("L" if channels == 1 else "RGB"))
        with torch.no_grad():
            probability, best = model(image[None])[0].softmax(0).max(0)
        print(f"{path},{config['label_names'][best]},{probability:.6f}")


if __name__ == "__main__":
    main()
