#!/usr/bin/env bash
# A call of over 2^31 elements, through shared memory and through messages.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

if [ "$(awk '/^MemAvailable/ { print int($2 / 2^20) }' /proc/meminfo)" -lt 10 ]; then
    skip "a call of 2^31 elements needs 10 GiB of free memory"
fi
for sharing in 1 0; do
    PACELINE_SHARED_MEMORY=$sharing exits 0 on 2 "$programs/ring_huge"
    counts out 2 "2147495993 sums were right"
done
