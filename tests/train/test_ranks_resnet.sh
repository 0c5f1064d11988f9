#!/usr/bin/env bash
# A ResNet on several ranks. Its batch norms see one rank's images, so it matches one rank that takes
# the same global batch in passes of that size, as a resumed run does.
# shellcheck source=tests/train/ranks.sh
source "$(dirname "$0")/ranks.sh"
tolerance=5e-6 # measured: 1.2e-6, on all instruction sets

# 24 images train. In a set of 25, at a batch of 1, a last step leaves ranks without any.
train=(paceline train resnet "$root/tests/models/resnet/task" --threads 1 --precision fp32 --batch 4
    --lr 0.01 --val-fraction 0.15)
exits 0 on 3 "${train[@]}" --epochs 1 --out three
has three global_batch 12
has three samples 24
cp -r three one
exits 0 on 3 "${train[@]}" --epochs 3 --out three --resume
exits 0 "${train[@]}" --epochs 3 --out one --resume
matches one three
exits 0 on 3 "${train[@]:0:8}" --batch 1 --epochs 1 --out uneven
has uneven samples 25

# The default rate follows the global batch.
exits 0 on 2 "${train[@]:0:8}" --batch 4 --steps 1 --out two
exits 0 "${train[@]:0:8}" --batch 8 --steps 1 --out joined
close "the rates" <(field two lr) <(field joined lr)
has two samples 8

# Ranks that exchange nothing make the same calls, also in a step in which only one has an image.
exits 0 on 2 env PACELINE_EXCHANGE=0 "${train[@]:0:8}" --batch 2 --epochs 1 --out idle
has idle samples 25

# Damage is named, and counts against the set, whichever rank finds it.
mkdir -p photos/{train,val}/{a,b}
base64 -d <<<iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg== |
    tee photos/train/{a,b}/{1,2,3}.png >/dev/null
base64 -d <<<iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg== |
    tee photos/val/{a,b}/{1,2,3}.png >/dev/null
train=(paceline train resnet photos --threads 1 --batch 3 --epochs 2 --image-size 8)
: >photos/val/b/2.png
: >photos/val/b/3.png
exits 0 on 2 "${train[@]}" --out flawed
counts err 1 "skipped photos/val/b/2.png: it is empty"
has flawed damaged_samples 2
: >photos/val/a/1.png
all_exit 2 "too many images are damaged (3 of 12)" 2 "${watched[@]}" "${train[@]}" --out broken
