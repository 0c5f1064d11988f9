#!/usr/bin/env bash
# paceline ring probe and bench, on one machine.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

exits 0 on 2 paceline ring bench --sizes 4..1K,1.5MiB --rounds 1
counts out 5 " short "
holds out "1536 KiB  rings"
holds out "Every result was right"

exits 0 on 3 paceline ring bench --sizes 100K --rounds 1 --type bf16 --in-place --json
holds out '"type": "bf16", "in_place": true'
holds out '"mpi_seconds": null'
holds out '"ranks": [0, 1, 2]'

echo 'SwitchName=left Nodes=a,c
NodeName=b' >stated.conf
probe=(paceline ring probe --topology stated.conf --save saved.conf)
exits 0 on 2 env PACELINE_HOST=a "${probe[@]}" : -n 1 env PACELINE_HOST=b "${probe[@]}" \
    : -n 1 env PACELINE_HOST=c "${probe[@]}"
holds out "4 ranks on 3 hosts, with switches as the file states them"
holds saved.conf "SwitchName=left Nodes=a,c Uplink="
cp saved.conf before.conf
refuses 2 "saved.conf exists; name another file, or add --overwrite" ring probe --save saved.conf
job_fails on 2 paceline ring probe --save saved.conf
counts err 1 "saved.conf exists"
cmp saved.conf before.conf

job_fails on 2 paceline ring probe --topology saved.conf
counts err 1 "saved.conf lacks host"
refuses 2 "one rank has nothing to exchange" ring bench
refuses 2 "--sizes takes bytes such as" ring bench --sizes 8X
refuses 2 "--sizes takes bytes such as" ring bench --sizes 1M..4
job_fails on 2 paceline ring bench --sizes 9000G
holds err "memory"
