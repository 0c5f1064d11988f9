#!/usr/bin/env bash
# A ResNet on several ranks. Its batch norms see one rank's images, so it matches one rank that takes
# the same global batch in passes of that size, as a resumed run does.
# shellcheck source=tests/train/ranks.sh
source "$(dirname "$0")/ranks.sh"
tolerance=1e-4 noisy=0

# 25 images train, so an epoch's last step has one, and two ranks have none of it.
train=(paceline train resnet "$root/tests/models/resnet/task" --threads 1 --precision fp32 --batch 4
    --lr 0.01)
exits 0 on 3 "${train[@]}" --epochs 1 --out three
has three global_batch 12
has three samples 25
cp -r three one
exits 0 on 3 "${train[@]}" --epochs 3 --out three --resume
exits 0 "${train[@]}" --epochs 3 --out one --resume
matches one three

# The default rate follows the global batch.
exits 0 on 2 "${train[@]:0:8}" --batch 4 --steps 1 --out two
exits 0 "${train[@]:0:8}" --batch 8 --steps 1 --out joined
close "the rates" <(field two lr) <(field joined lr)
has two samples 8
