#!/usr/bin/env bash
# paceline train bert and paceline predict.
bert=$(realpath "$(dirname "$0")/../models/bert")
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
export HF_HUB_OFFLINE=1 HF_HUB_CACHE=$scratch/cache

exits 0 paceline train bert "$bert/task/rows.csv" --model "$bert/format-1" --steps 3 --out run
holds out "bert/rows: 160 rows in 3 classes"
holds out "the commonest class"
exits 0 paceline compare run
holds out "bert/rows"

printf 'id,review\n1,"bad, very bad"\n2,a good film\n3,plain plot\n' >new.csv
exits 0 paceline predict run new.csv
[ "$(sed 's/,[01]\.[0-9]\{6\}$//' out | tr '\n' '|')" = "label,probability|-1|\"'=good\"|\"so, so\"|" ] ||
    fail "other predictions"
exits 0 paceline predict run - --json <new.csv
holds out '{"label": "=good", "probability": '
exits 0 paceline predict run - <<<$'a good film\n\nplain plot'
[ "$(sed 's/,[01]\.[0-9]\{6\}$//' out | tr '\n' '|')" = "label,probability|\"'=good\"|,|\"so, so\"|" ] ||
    fail "the rows do not line up"

# Without a header, a pair is read in the order that it was trained in.
for i in 1 2 3; do printf '%s\n' "1,a good film,the plot $(yes was | head -n $i | xargs)" "0,a bad film,and $(yes a | head -n $i | xargs)"; done >pairs.csv
exits 0 paceline train bert pairs.csv --text 3,2 --label 1 --model "$bert/format-1" --steps 1 --out pairs
exits 0 paceline predict pairs - <<<$'a good film\tthe plot was\na bad film\tand a'
holds err "columns: text 2 and 1"

mkdir glue
refuses 2 "glue is a folder without train.tsv" train bert glue --quiet
cp "$bert/task/rows.csv" glue/train.csv
{ head -n 31 glue/train.csv && echo "the plot was rather bad,-1"; } | gzip >glue/dev.csv.gz
exits 0 paceline train bert glue/ --model "$bert/format-1" --steps 1 --out split
holds err "160 rows to train on and 1 to validate on"
holds out "left out of the validation score, as duplicates of training rows: 30"
holds out "bert/glue: "
touch glue/val.tsv
refuses 2 "has both dev.csv.gz and val.tsv" train bert glue --quiet

# A run of the first release meets only its own rules, which refuse less. Other data meets today's.
mkdir -p runs other
cp -r "$bert/format-1" runs/bert-rows
cp -r "$bert/format-1" base
resumed=(--model base --batch 16 --lr 0.01 --precision fp32 --resume)
exits 0 paceline train bert "$bert/task/rows.csv" "${resumed[@]}" --epochs 41
holds err "resuming runs/bert-rows after step 360"
[ "$(grep -c 'rows to train on' err)" = 1 ] || fail "the data was split twice"
head -n 99 "$bert/task/rows.csv" >other/rows.csv
exits 0 paceline train bert other/rows.csv "${resumed[@]}" --steps 1
holds runs/bert-rows-2/run.json '"split_version": 2'

printf 'text,label\ngood,a\nbad,\n' >empty.csv
printf 'text,label\ngood,a\nbad,a\n' >single.csv
refuses 2 "empty.csv:3" train bert empty.csv --quiet
refuses 2 "single.csv" train bert single.csv --quiet
refuses 2 "HF_HUB_OFFLINE" train bert "$bert/task/rows.csv" --quiet
refuses 2 "not both" train bert new.csv --val new.csv --val-fraction 0.2
refuses 2 "--warm-up is 100" train bert new.csv --warm-up 100
refuses 2 "it can be from 3 to 66" predict "$bert/format-1" new.csv --max-length 2 --quiet
refuses 2 "paceline predict MODEL DATA" predict run
