#!/usr/bin/env bash
# The probe and the rings on the test network. Byte counters tell what timing cannot under load.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

is_open_mpi || skip "the test network starts its ranks with Open MPI"
cluster=("$root/tools/cluster.sh")
exits 2 "${cluster[@]}" racks --link fast -- true
holds err '"fast" is no rate'
"${cluster[@]}" flat --hosts 1 -- -n 1 true </dev/null 2>err || {
    [ $? != 77 ] || skip "$(cat err)"
    fail "the network did not start"
}

# probed SHAPE FLAGS...: saves the tree in found.conf. Slow links keep the processors idle.
probed() {
    exits 0 "${cluster[@]}" "$@" --link 100mbit -- \
        paceline ring probe --save found.conf --overwrite </dev/null
}

probed flat --slots 1
counts found.conf 1 SwitchName
probed racks --slots 1 --uplink 100mbit # no slower than a host's link, but shared
holds found.conf "Nodes=h0,h1 "
holds found.conf "Nodes=h2,h3 "
probed racks --hosts 2,3 --slots 1,2,1,3,1 --uplink 25mbit --round-robin
holds found.conf "Nodes=h0,h1 "
holds found.conf "Nodes=h2,h3,h4 "

# carried LINK BUFFERS: the link took that many buffers each way, and up to 12% for headers.
carried() {
    awk -v link="$1" -v least="$2" '$1 == link { found = 1; least *= 20 * 800000
        for (i = 2; i <= 3; i++) if ($i < least || $i > 1.12 * least) exit 1 }
        END { if (!found) exit 1 }' counters || fail "$1 did not carry $2 buffers: $(cat counters)"
}

printf 'SwitchName=a Nodes=h0,h1\nSwitchName=b Nodes=h2,h3\n' >racks.conf
exits 0 "${cluster[@]}" racks --link 1gbit --uplink 1gbit --round-robin --counters counters -- \
    env "LD_PRELOAD=$build/src/libpaceline-pmpi.so" PACELINE_TOPOLOGY=racks.conf \
    "$build/examples/example_mpi" </dev/null
holds out "every sum is 36"
carried rack0 1
carried h0 1.5
carried h3 1.5
