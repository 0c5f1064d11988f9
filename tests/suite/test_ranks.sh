#!/usr/bin/env bash
# paceline bench under a launcher.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/../ring/common.sh"

exits 0 on 2 paceline bench --suite test --out sums
counts out 1 "2 ranks on 1 host"
counts out 1 "sums/s"
counts err 1 "only the allreduce runs"
[ "$(echo sums/*)" = "sums/001-allreduce sums/002-allreduce" ] || fail "other records: $(ls sums)"
holds sums/002-allreduce/run.json '"ranks": 2'
exits 0 paceline compare sums
holds out bench-test/allreduce

job_fails on 2 paceline bench --suite test --only bert
counts err 1 "start them without the launcher"
