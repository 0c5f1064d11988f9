#!/usr/bin/env bash
# The checks that need Python or the network. They are independent, so they run in parallel.
# Usage: check.sh [NAME...]; by default all of them.
set -euo pipefail
# shellcheck source=tools/needs.sh
source "$(dirname "$0")/needs.sh"
cd "$root"
export PACELINE_PRICES=$root/build/check/fetched-prices # and not the developer's

# The longest come first.
all_checks=(bert_models resnet_steps tokenizers resnet_models tgn ring measure bench tutorials
    frames bert_steps quality page)
paceline=build/release/paceline built=build/release/tests out=build/check

# For checks whose time goes into PyTorch's matrix products, which are slow on AMD without this.
python_any_vendor() {
    LD_PRELOAD=$root/build/release/bench/mkl_any_vendor.so python "$@"
}

check_tgn() {
    local case cases=(small full aligned usual third default random plain)
    python tests/models/tgn/make_reference.py --case "${cases[@]}" --out $out
    for case in "${cases[@]}"; do
        $built/models/tgn/test_tgn_pytorch "$out/$case.safetensors"
    done
    python tests/models/tgn/check_saved_model.py $paceline
    PYTHONPATH=python python tests/python/test_headers.py
    PYTHONPATH=python python tests/python/test_tgn.py
}

# These have an environment of their own, so that the other checks see pandas without PyArrow.
check_frames() {
    need_python frames
    PYTHONPATH=python "$tools/python" tests/python/test_frames.py
}

check_tokenizers() {
    python tests/io/tokenizer/check_tokenizers.py $built/io/tokenizer/encode_texts
}

check_bert_models() {
    python_any_vendor tests/models/bert/check_pretrained.py $paceline
    PYTHONPATH=python python tests/python/test_classifiers.py
}

check_bert_steps() {
    python tests/models/bert/make_reference.py distilbert/distilbert-base-uncased $out/distilbert
    build/release/src/test_transformers $out/distilbert
    rm -r $out/distilbert
}

check_resnet_models() {
    python tests/data/images/check_transforms.py $built/data/images/transform_images
    python tests/models/resnet/check_pretrained.py $paceline
}

check_resnet_steps() {
    local model
    for model in resnet20 resnet50; do
        python_any_vendor tests/models/resnet/make_reference.py $model $out/resnet.safetensors
        build/release/src/test_pytorch $out/resnet.safetensors
    done
    rm $out/resnet.safetensors
}

check_bench() {
    python tests/suite/check_twins.py $paceline
    PYTHONPATH=python python tests/python/test_trace.py
    PYTHONPATH=python python tests/cost/check_models.py $built/cost/count_model \
        bert llama+lora resnet
}

check_measure() {
    bash tests/measure/check_real_programs.sh $paceline "$tools"
}

check_quality() {
    may_skip python bench/run.py quality
}

check_page() {
    python tests/report/check_page.py $paceline
    PYTHONPATH=python python tests/python/test_reports.py $paceline
}

check_ring() {
    bash tests/python/check_torch.sh "$tools/python"
}

check_tutorials() {
    bash tests/docs/check_tutorials.sh $paceline "$tools"
}

# Runs one check, and prints its output in one piece. Status 255 makes xargs start no more.
run_one() {
    local log=$out/$1.log status=0
    ("check_$1") >"$log" 2>&1 &
    wait $! || status=$?
    flock $out cat <(printf '\n== %s: %s s\n' "$1" $SECONDS) "$log"
    [ $status = 0 ] || { say "the check $1 failed" && exit 255; }
}

need_python peers
if [ "${1:-}" = --one ]; then
    # A thread that spins would take its core from the other checks.
    PATH=$tools:$PATH OMP_WAIT_POLICY=passive run_one "$2"
    exit
fi
[ $# -gt 0 ] || set -- "${all_checks[@]}"
for name; do
    declare -F "check_$name" >/dev/null || give_up "there is no check \"$name\"; there are ${all_checks[*]}"
done
rm -rf $out
mkdir -p $out
printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" tools/check.sh --one
awk -f tools/skips.awk $out/*.log
