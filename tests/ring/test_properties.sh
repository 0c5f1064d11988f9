#!/usr/bin/env bash
# Seeded random calls on 1 to $RANKS ranks, and the example.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

exits 0 on "${RANKS:=9}" "$programs/ring_properties" "${LAYOUTS:-5}"
for ((ranks = 1; ranks <= RANKS; ranks++)); do
    holds out "$ranks ranks: "
done

exits 0 on 3 "$build/examples/example_ring"
holds out "3 ranks fitted y = 3.00 x + 2.00"
