"""Times the PyTorch twin, at Paceline's default settings, to a validation AP."""

import argparse
import json
import sys
import time

import numpy as np
import torch

from paceline.twins.tgn import Log, Settings, TorchTGN, average_precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="npz file with source, destination, time and features")
    parser.add_argument("--target", type=float, required=True)
    arguments = parser.parse_args()
    data = dict(np.load(arguments.data))
    torch.manual_seed(0)

    start = time.perf_counter()
    log = Log(data["source"], data["destination"], data["time"], torch.from_numpy(data["features"]))
    model = TorchTGN(Settings(), log)
    optimiser = torch.optim.Adam(model.parameters(), lr=model.settings.lr, fused=True)
    for epoch in range(10):
        list(model.train_epoch(optimiser, epoch))
        if average_precision(model.score(log.train_end, log.val_end)) >= arguments.target:
            print(json.dumps({"seconds": time.perf_counter() - start, "epochs": epoch + 1}))
            return
    sys.exit("the twin missed the target")


if __name__ == "__main__":
    main()
