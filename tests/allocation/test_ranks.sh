#!/usr/bin/env bash
# The ring under a failing allocator.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/../ring/common.sh"

printf 'SwitchName=a Nodes=h[0-1] Uplink=10Gbit/s\nSwitchName=b Nodes=h2\n' >racks.conf
exits 0 on 4 "$build/tests/allocation/failing_ranks"
counts out 4 "is done"
cat out
