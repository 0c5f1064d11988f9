#!/usr/bin/env bash
# Makes each of the driver's and cuBLAS's functions fail in a short training run: at its first call,
# and at a late one. With EVERY_CALL=1 in the environment, every call fails in turn.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/cli/common.sh
source "$here/../cli/common.sh"

mkdir model
cp "$here"/../models/bert/references/bert/{config.json,model.safetensors} model
cp "$here/../models/bert/task/vocab.txt" model
printf 'review,verdict\nthe plot was good,=good\nthe film was bad,-1\n' >rows.csv
printf 'review,verdict\nthe film was good,=good\n' >val.csv
train=(timeout 100 paceline train bert rows.csv --val val.csv --model model --device cuda --batch 1
    --epochs 2 --threads 1 --no-probe) # so that the whole run keeps both checkpoints

# The run is whole without these results: they are of calls that clean up.
cleans_up='Destroy|Free|Release|Unload'
may_be_ignored="$cleans_up|cuCtxSetCurrent|cuStreamSynchronize"

PACELINE_EMULATOR_COUNTS=counts.json exits 0 "${train[@]}" --out whole
holds counts.json cuGraphLaunch

# A checkpoint also holds times, which differ from run to run.
tensors() {
    tail -c +$((9 + $(od -An -tu8 -N8 "$1"))) "$1"
}

is_undamaged() {
    local file
    for file in run/checkpoint-*.safetensors; do
        [ ! -e "$file" ] || cmp -s <(tensors "$file") <(tensors "whole/${file#run/}") || return
    done
    [ ! -e run/model.safetensors ] || cmp -s {run,whole}/model.safetensors
}

# try FUNCTION NUMBER
try() {
    local status=0
    rm -rf run
    PACELINE_EMULATOR_FAIL=$1:$2 "${train[@]}" --out run >out 2>err || status=$?
    holds err "injected a failure of $1"
    if [ $status = 0 ]; then
        [[ $1 =~ $may_be_ignored && -e run/model.safetensors ]] || fail "$* went unnoticed"
    elif [ $status != 1 ] || ! grep -q "^paceline: .*$1" err; then
        fail "$* gave status $status, or no error that names it"
    fi
    is_undamaged || fail "$* left a damaged file"
}

while read -r name calls; do
    numbers=(1)
    [[ $calls -lt 4 || $name =~ $cleans_up ]] || numbers+=($((calls - calls / 8)))
    [ -z "${EVERY_CALL:-}" ] || mapfile -t numbers < <(seq "$calls")
    for number in "${numbers[@]}"; do
        try "$name" "$number"
    done
done < <(sed -n 's/^ *"\(cu[A-Za-z0-9]*\)": \([0-9]*\),\?$/\1 \2/p' counts.json)
