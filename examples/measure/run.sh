#!/usr/bin/env bash
# Which gets to 96% on the digits sooner, a random forest or a neural network?
# Needs paceline in $PATH, and a python with scikit-learn and PyTorch. Usage: run.sh [FOLDER]
set -euo pipefail
here=$(dirname "$0")
out=${1:-runs/digits}

paceline measure --out "$out" --overwrite --workload digits --warmup 1 --runs 3 --output none \
    --metric 'accuracy ([0-9.]+)' --metric-name accuracy --target 0.96 --stop-at-target \
    --name forest --name network \
    -- python "$here/forest.py" --seed '{run}' \
    --versus python "$here/network.py" --seed '{run}'

paceline compare "$out"
