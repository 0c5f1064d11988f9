#!/usr/bin/env bash
# paceline predict, embed, serve and eval on a TGN.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

exits 0 paceline data generate events all.csv --events 1200 --bipartite
head -n 1002 all.csv >first.csv
{ sed -n 2p all.csv && tail -n 200 all.csv; } >later.csv
tail -n 200 all.csv | awk -F, '{printf "{\"user_id\": %s, \"item_id\": %s, \"timestamp\": %s}\n", $1, $2, $3}' >later.jsonl
exits 0 paceline train tgn first.csv "${small[@]}" --epochs 1 --protocol dyglib --out run
holds out "EdgeBank"
exits 0 paceline eval run
holds out "150 test events at batch 200, under DyGLib's protocol"

exits 0 paceline predict run later.csv
mv out scored.csv
cut -d, -f1-3 scored.csv | cmp - later.csv || fail "the rows changed"
refuses 2 "older than the state" predict run first.csv --quiet
refuses 2 "no new state to save" predict run later.csv --no-update --save
refuses 2 "go with --top" predict run later.csv --unmet
refuses 2 "paceline predict RUN DATA" predict run
refuses 2 "does not exist" serve absent
refuses 1 "cannot write absent/state" serve run --save-to absent/state <later.jsonl
refuses 2 "is not a TGN's state" serve run --save-to first.csv <later.jsonl
printf '0\n1\n' >sources.txt
exits 0 paceline predict run - --top 2 <sources.txt
[ "$(cut -d, -f1,3 out | tr '\n' ' ')" = "source,rank 0,1 0,2 1,1 1,2 " ] || fail "other rows"

refuses 2 "both a source and a destination" embed run sources.txt --quiet
exits 0 paceline embed run sources.txt --kind destination --out items.npy
[ "$(tr '\n' ' ' <items.ids.csv)" = "node,kind 0,destination 1,destination " ] || fail "other ids"
exits 0 paceline embed run --out items.npy

# Bad, blank and endless lines among the events, and a last line without its end.
{
    head -n 100 later.jsonl
    printf 'nonsense\n\r\n%3000000s\n' x
    tail -n 100 later.jsonl | head -c -1
} >mixed.jsonl
exits 0 paceline serve run --save-to served --snapshot-events 150 <mixed.jsonl
holds out "longer than"
holds err "saved the state after event 1150"
holds err "saved the state after event 1200"
[ "$(grep -c '"error"' out)" = 2 ] || fail "other errors"
[ "$(sed -n 's/{"probability": \([0-9.]*\).*/\1/p' out)" = "$(tail -n 200 scored.csv | cut -d, -f4)" ] ||
    fail "serve and predict disagree"

# Each reply comes before the next line is sent, and a signal saves the state.
coproc server { exec paceline serve run --save 2>err; }
pid=$!
head -n 1 later.jsonl >&"${server[1]}"
read -r reply <&"${server[0]}"
[[ $reply == *'"events": 1001}' ]] || fail "the reply was $reply"
kill -TERM "$pid"
wait "$pid" || fail "a signal is no failure"
exits 0 paceline serve run <<<'{"op": "status"}'
holds out '"events": 1001}'

# Training further must not lose the events that were saved into a run.
further=(train tgn first.csv "${small[@]}" --protocol dyglib --out further --resume --quiet)
exits 0 paceline "${further[@]}" --epochs 1
exits 0 paceline "${further[@]}" --epochs 2
exits 0 paceline predict further later.csv --save
exits 0 paceline "${further[@]}" --epochs 2
refuses 2 "events since its training" "${further[@]}" --epochs 3

# A label is saved although no event comes with it.
awk -F, -v OFS=, 'NR > 1 {print $1, $2, $3, NR == 2 ? "y" : NR % 5 == 0}' first.csv >labelled.csv
exits 0 paceline train tgn labelled.csv "${small[@]}" --label y --label-delay 1s --out delayed \
    --val-fraction 0 --test-fraction 0 --epochs 1
sed -n '1p; $s/0$/1/p' labelled.csv >labels.csv
refuses 2 "RUN --labels FILE --save" predict delayed --labels labels.csv
exits 0 paceline predict delayed --labels labels.csv --save
holds err "events changed: 1"
exits 0 paceline predict delayed later.csv --labels labels.csv
holds err "events changed: 0"
