#!/usr/bin/env bash
# Usage: test_gpu.sh PACELINE bert|resnet
# Trains and predicts on a GPU, and moves a run between that and the CPU.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/gpu.sh"

# An epoch of BERT has more steps than a chunk, and the runs end within their second epoch.
if [ "$2" = bert ]; then
    train=("${bert[@]}" --batch 4) steps=19 new=rows.csv
else
    train=("${resnet[@]}" --batch 10) steps=4 new=images/t10k-images-idx3-ubyte
fi
train+=(--eval-steps $((steps / 2))) # within the first epoch, so the host holds the best weights

exits 0 paceline "${train[@]}" --steps 2 --out cpu
exits 0 paceline "${train[@]}" --steps 2 --out fp32 --device cuda:0 --precision fp32
agree 1e-4 <(values cpu loss) <(values fp32 loss)
exits 0 paceline predict fp32 $new
mv out expected
exits 0 paceline predict fp32 $new --device cuda
predicts_as expected

exits 0 paceline "${train[@]}" --steps $steps --out whole --device cuda
holds out "  GPU "
records whole chips 1
records whole found_by '"flag"'
[ "$(value whole chip)" != "$(value whole processor)" ] || fail "the record names the CPU"
precision=$(value whole precision | tr -d '"') # bf16, unless the card lacks that
exits 0 paceline "${train[@]}" --steps $steps --out whole-cpu
agree 0.1 <(values whole-cpu loss) <(values whole loss)

# This stops after its first chunk, or if the signal comes late, at the first validation's target.
mkfifo notes
paceline "${train[@]}" --steps $steps --out parts --device cuda --target 0.01 >out 2>notes &
{
    while read -r line && [[ $line != training\ [0-9]* ]]; do :; done
    kill -INT $! || true
    cat
} <notes >err
wait $! || holds err "is saved in parts"
[ ! -e parts/checkpoint-$steps.safetensors ] || fail "the run did not stop"
exits 0 paceline "${train[@]}" --steps $steps --out parts --resume
holds err "resuming parts after step"
records parts chip "$(value whole chip)"
cmp <(tensors whole/checkpoint-$steps.safetensors) <(tensors parts/checkpoint-$steps.safetensors) ||
    fail "another state after resuming"
cmp whole/model.safetensors parts/model.safetensors || fail "another model after resuming"

exits 0 paceline "${train[@]}" --steps $((steps + 1)) --out parts --resume --device cpu --price 1
holds err "parts has trained in $precision on a GPU, and goes on in fp32 on the CPU"
records parts precision "\"${precision/bf16/bf16+fp32}\""
records parts dollars null
[[ $(value parts chip) == *" and others\"" ]] || fail "one chip has the credit"

# Two classes need a new head. The target stops the run at its linear probe.
if [ "$2" = bert ]; then
    grep -v '"' rows.csv | head -n 13 >two.csv
    probing=(train bert two.csv --as-written --model model)
else
    cp -r images two
    for labels in two/*-labels-*; do
        { head -c 8 "images/${labels#two/}" && tail -c +9 "images/${labels#two/}" | tr '\2' '\1'; } >"$labels"
    done
    probing=(train resnet two --model cpu)
fi
for device in cpu cuda; do
    exits 0 paceline "${probing[@]}" --val-fraction 0.4 --target 0.01 --precision fp32 --threads 1 \
        --device $device --out probe-$device
    holds err "keeping the linear probe"
    exits 0 paceline predict probe-$device $new
    [ $device = cuda ] || mv out expected
done
predicts_as expected

# A checkpoint holds the same state wherever it was written.
cp -r cpu moved
exits 0 paceline "${train[@]}" --steps 4 --out cpu --resume
exits 0 paceline "${train[@]}" --steps 4 --out moved --resume --device cuda --precision fp32
holds err "moved has trained in fp32 on a CPU, and goes on in fp32 on "
agree 1e-4 <(values cpu loss) <(values moved loss)
