#!/usr/bin/env bash
# A resumed run sums in the order of its checkpoint, whatever a new probe finds.
# shellcheck source=tests/train/ranks.sh
source "$(dirname "$0")/ranks.sh"
choose_model bert

# on_hosts NAME NAME NAME ARGUMENTS...
on_hosts() {
    local command=("${train[@]}" --batch 2 "${@:4}")
    exits 0 on 1 env "PACELINE_HOST=$1" "${command[@]}" : \
        -n 1 env "PACELINE_HOST=$2" "${command[@]}" : -n 1 env "PACELINE_HOST=$3" "${command[@]}"
}

# The hosts are really one, so only the file makes a rack of a and c.
printf 'SwitchName=near Nodes=a,c\nSwitchName=far Nodes=b\n' >racks.conf
PACELINE_TOPOLOGY=racks.conf on_hosts a b c --steps 2 --out stated
cp -r stated probed
cp -r stated moved
PACELINE_TOPOLOGY=racks.conf on_hosts a b c --steps 8 --resume --out stated
on_hosts a b c --steps 8 --resume --out probed
holds err "probing the links"
holds probed/checkpoint-8.safetensors "SwitchName=near Nodes=a,c"
last_weights() {
    tail -c 20000 "$1/checkpoint-8.safetensors"
}
cmp <(last_weights stated) <(last_weights probed) || fail "the probe changed the sums"

on_hosts a b d --steps 8 --resume --out moved
counts moved/checkpoint-8.safetensors 0 SwitchName=near
