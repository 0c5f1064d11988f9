#!/usr/bin/env bash
# Ranks that disagree, stall or die, on one host, on two and on four; and a wrong launcher.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

echo 'NodeName=h[0-3]' >hosts.conf
for hosts in 1 2 4; do
    exits 0 on 4 "$programs/ring_faults" calls $hosts
    counts out 4 "is done"

    PACELINE_DEADLINE=1 job_fails on 4 "$programs/ring_faults" stop $hosts
    where=" (on h$((2 % hosts)))"
    [ $hosts != 1 ] || where=
    counts out 3 "returned 10: rank 2$where stalled, with no answer"
    counts out 3 "stays dead"

    job_fails on 4 "$programs/ring_faults" kill $hosts
    counts out 0 "returned"
done
exits 0 on 4 "$programs/ring_faults" leave 2
counts out 3 "is done"
exits 0 on 4 "$programs/ring_faults" forget 1
counts out 3 "is done"

RANK=0 WORLD_SIZE=4 exits 1 "$build/examples/example_ring"
holds err "torchrun started 4 ranks, but MPI has 1"
holds err "mpirun -n N"
SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=8 exits 1 "$build/examples/example_ring"
holds err "Slurm started 8 ranks, but MPI has 1"
holds err "srun --mpi=pmix"
PACELINE_DEADLINE=soon exits 1 "$build/examples/example_ring"
holds err 'PACELINE_DEADLINE is "soon"'
