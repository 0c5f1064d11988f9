#!/usr/bin/env bash
# The model that the second argument names trains on several ranks as it does on one. Every run
# checks by itself that its ranks end with the same bits.
# shellcheck source=tests/train/ranks.sh
source "$(dirname "$0")/ranks.sh"
choose_model "$2"

exits 0 "${train[@]}" --epochs 3 --batch 6 --out one
exits 0 on 2 "${train[@]}" --epochs 3 --batch 3 --out two
counts err 1 "epoch 1 "
counts out 1 "the slowest is rank"
holds out "exposed exchange"
matches one two
exits 0 on 3 "${train[@]}" --epochs 3 --batch 2 --out three --json
cmp out three/run.json || fail "the output is not one record"
has three ranks 3
has three threads 3
matches one three

# Two imbalanced classes need a new head: the ranks share the probe's rows, and the oversampled ones.
{ grep -v -e -1 -e '"' rows.csv && grep -m 4 -e -1 rows.csv; } >skewed.csv
probing=("${train[@]/#rows.csv/skewed.csv}" --epochs 1)
exits 0 "${probing[@]}" --batch 6 --out probed
holds err "rare ones are oversampled"
holds err "keeping the linear probe"
exits 0 on 3 "${probing[@]}" --batch 2 --out shared
sed -i '/"loss": null/d' {probed,shared}/run.json
tolerance=1e-4 matches probed shared

# A signal to any one rank stops all. The same command then goes on with any number of ranks.
long=("${train[@]}" --epochs 1000 --eval-steps 3 --batch 3)
all_exit 1 "is saved in stopped" 2 "${watched[@]}" "${long[@]}" --out stopped &
until_saved stopped
kill -TERM "$(cat process.1)"
wait $!
has stopped status '"interrupted"'
steps=$(($(field stopped steps | tail -n 1) + 5))
cp -r stopped grown
cp -r stopped shrunk
exits 0 on 2 "${long[@]}" --steps $steps --out stopped --resume
exits 0 on 3 "${long[@]}" --steps $steps --out grown --resume
exits 0 "${long[@]}" --steps $steps --out shrunk --resume
holds err resuming
has shrunk global_batch 6
matches stopped grown
matches stopped shrunk
