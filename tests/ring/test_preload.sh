#!/usr/bin/env bash
# libpaceline-pmpi.so in unchanged C programs.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

preloaded=(env "LD_PRELOAD=$build/src/libpaceline-pmpi.so" PACELINE_VERBOSE=1)

exits 0 on 3 "${preloaded[@]}" "$programs/ring_preloaded" "$programs/libcuda.so.1"
holds err "took 12 of 13 large allreduces among 3 ranks"
holds err "took 2 of 3 large allreduces among 2 ranks"

job_fails on 3 "${preloaded[@]}" "$programs/ring_preloaded" disagree
holds err "rank 2 called allreduce (sum) of 50,020 int32"

PACELINE_TOPOLOGY=absent.conf exits 0 on 3 "${preloaded[@]}" "$programs/ring_preloaded"
holds err "leaving MPI_Allreduce to MPI: cannot read absent.conf"

exits 0 on 2 "${preloaded[@]}" "$build/examples/example_mpi"
holds out "every sum is 3"
holds err "took 20 of 20"
