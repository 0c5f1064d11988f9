#!/usr/bin/env bash
# paceline compare, from flags to files and exit status.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

exits 0 paceline data generate events events.csv --events 2k
for batch in 10 200; do
    exits 0 paceline train tgn events.csv "${small[@]}" --epochs 1 --batch $batch --system box \
        --price 2 --out runs/$batch
done
exits 0 paceline compare runs --reference batch=10 --html page.html --csv rows.csv --markdown page.md
for text in "box, batch 10 " "box, batch 200 " "generated data" "cost" "Assumptions"; do
    holds out "$text"
done
holds page.html "<svg"
holds page.md "| box, batch 200 |"
[ "$(wc -l <rows.csv)" = 3 ] || fail "the CSV has not a header and two rows"

printf 'workload,old,new\nbert,1:40,1:50\n' >times.csv
exits 0 paceline compare - --json --quiet <times.csv
holds out '"seconds": 110'
exits 0 paceline compare times.csv --reference old --fail-slower 10
exits 1 paceline compare times.csv --reference old --fail-slower 0 --csv -
holds err "new takes 10.0% longer than old on bert"
holds out "workload,system,"
exits 1 paceline compare times.csv --html absent/page.html

refuses 2 "PATH... is missing" compare
refuses 2 "needs --reference" compare times.csv --fail-slower 5
refuses 2 "only one format" compare times.csv --json --csv -
refuses 2 "did you mean --reference" compare times.csv --refrence old
refuses 2 "cannot read nowhere" compare nowhere
mkdir empty
refuses 2 "empty holds no results" compare empty
