"""A small PyTorch network that prints its accuracy after each epoch."""

import argparse

import torch
from torch import nn

import digits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--batch", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    torch.manual_seed(arguments.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pixels, labels, val_pixels, val_labels = (
        torch.from_numpy(array).to(device) for images in digits.load() for array in images
    )
    model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 10)).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.003)
    for epoch in range(1, arguments.epochs + 1):
        for rows in torch.randperm(len(labels)).split(arguments.batch):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(pixels[rows]), labels[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            accuracy = (model(val_pixels).argmax(1) == val_labels).float().mean()
        print(f"epoch {epoch}: accuracy {accuracy:.4f}")


if __name__ == "__main__":
    main()
