#!/usr/bin/env bash
# paceline train bert, predict and eval.
bert=$(realpath "$(dirname "$0")/../models/bert")
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
export HF_HUB_OFFLINE=1 HF_HUB_CACHE=$scratch/cache

exits 0 paceline train bert "$bert/task/rows.csv" --as-written --model "$bert/format-1" --steps 3 --out run
holds out "bert/rows: 160 rows in 3 classes"
holds out "  majority class"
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

exits 0 paceline predict run new.csv --keep id,2,id --probabilities
holds out 'id,review,id_3,label,probability,probability_-1,probability_=good,"probability_so, so"'
holds out '1,"bad, very bad",1,-1,'
exits 0 paceline predict run - --keep label --json <<<$'review,label\na good film,007\n,\nbad,x'
holds out '{"input_label": "007", "label": "=good"'
holds out '{"input_label": "x", "label": "-1"'
refuses 2 "--keep" predict run new.csv --keep name --quiet

# The model answers -1, =good and "so, so" to these texts. A rival column has a more usual header.
labelled() { printf 'label,review,verdict\n' && printf 'x,%s\n' "${@}"; }
bad='"bad, very bad"' good='a good film' plain='plain plot'
labelled "$bad,-1" "$good,=GOOD" "$good,-1" "$plain,\"so, so\"" "$plain,dull" >test.csv
exits 0 paceline eval run test.csv
holds out 'so they count as mistakes: "dull" (1)'
holds out '"=GOOD" as "=good"'
tr -s ' ' <out >squeezed
holds squeezed "model 0.6000 0.2307 to 0.8824 0.5000"
holds squeezed "-1 1.0000 0.5000 0.6667 2"
holds squeezed "dull 0 0 1 0"
exits 0 paceline eval run test.csv --json --map 'dull=so, so'
holds out '"accuracy": 0.8,'
exits 0 paceline eval run test.csv --json --as-written
holds out '"accuracy": 0.4,'
labelled "$bad,-1" "$good,-1" "$good,-1" "$plain,=good" "$plain," >test.csv
refuses 2 "--map \"a=b\" must be LABEL=CLASS" eval run test.csv --map a=b --quiet
exits 2 paceline eval run test.csv
holds err "--skip-blank"
exits 0 paceline eval run test.csv --skip-blank
head -n 1 out | holds - 'The model does not beat the baseline "majority class"'
holds out "4 rows, without 1 unlabelled"
labelled "$bad,-1" "$good,=good" "$plain,\"so, so\"" "$plain,"$'\e[2J' >test.csv
exits 0 paceline eval run test.csv
! grep -q $'\e' out || fail "a label's escape is printed"
labelled ",-1" ",=good" >test.csv
refuses 2 "every text is empty" eval run test.csv --quiet
labelled "$bad,-1" "$good,fine" >test.csv
refuses 2 'does not know ("fine"), and lacks classes that it does ("=good", "so, so")' eval run test.csv --quiet
exits 0 paceline eval run "$bert/task/rows.csv"
holds out "the model's own training data"
refuses 2 "a classifier needs labelled data" eval run

# The test's duplicates of training and validation rows are left out, and eval agrees on the rest.
rare=("plot plot plot plot plot plot bad,-1" "film film film film film film good,=good" "was was was was was was good,-1")
labelled "a a a a a a a bad,-1" >val.csv
labelled "${rare[@]}" >clean.csv
labelled "${rare[@]}" "A a a a a a a bad,-1" "plot fine,=good" >test.csv
exits 0 paceline train bert "$bert/task/rows.csv" --as-written --model "$bert/format-1" --steps 1 --val val.csv --test test.csv --out tested
holds out "test score, as duplicates of training or validation rows: 2"
scores=$(awk '/model, on the test/ {print $5, $6}' out)
exits 0 paceline eval tested clean.csv
[ "$(awk '$1 == "model" {print $2, $6}' out)" = "$scores" ] || fail "eval and --test differ"
labelled "${rare[0]/-1/=good}" >one.csv
exits 0 paceline train bert "$bert/task/rows.csv" --as-written --model "$bert/format-1" --steps 1 --test one.csv --out beaten
head -n 1 out | holds - 'The model does not beat the baseline "majority class" (accuracy'
refuses 2 "also occur in training or validation" train bert "$bert/task/rows.csv" --as-written --model "$bert/format-1" --val val.csv --test val.csv --quiet

# Without a header, a pair is read in the order that it was trained in.
for i in 1 2 3; do printf '%s\n' "1,a good film,the plot $(yes was | head -n $i | xargs)" "0,a bad film,and $(yes a | head -n $i | xargs)"; done >pairs.csv
exits 0 paceline train bert pairs.csv --text 3,2 --label 1 --model "$bert/format-1" --steps 1 --out pairs
exits 0 paceline predict pairs - <<<$'a good film\tthe plot was\na bad film\tand a'
holds err "columns: text 2 and 1"
refuses 2 "--text must name 2 columns" predict pairs pairs.csv --text 2 --quiet
refuses 2 "--text must name 1 column" predict run pairs.csv --text 2,3 --quiet

# No column that is kept, or that training left out, stands in for the text.
{ echo package,blurb,label && sed 's/^\(.\),\([^,]*\),\(.*\)/\2,\3,\1/' pairs.csv; } >named.csv
exits 0 paceline train bert named.csv --text blurb --model "$bert/format-1" --steps 1 --out named
cut -d, -f1,3 named.csv >lacking.csv
lacks='lacks the column "blurb"'
refuses 2 "$lacks" eval named lacking.csv --quiet
refuses 2 "$lacks" predict named - --quiet <<<'{"package": "sks"}'
refuses 2 "$lacks" predict named - --quiet <<<$'package\nsks\npisg'
refuses 2 "$lacks" predict named - --keep code --quiet <<<'{"code": "sks"}'
exits 0 paceline predict named - <<<'{"summary": "a good film"}'
exits 0 paceline predict named lacking.csv --text package

mkdir glue
refuses 2 "glue is a folder without train.tsv" train bert glue --quiet
cp "$bert/task/rows.csv" glue/train.csv
{ head -n 31 glue/train.csv && echo "the plot was rather bad,-1"; } | gzip >glue/dev.csv.gz
exits 0 paceline train bert glue/ --as-written --model "$bert/format-1" --steps 1 --out split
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
exits 0 paceline train bert other/rows.csv --as-written "${resumed[@]}" --steps 1
holds runs/bert-rows-2/run.json '"split_version": 2'

printf 'text,label\ngood,a\nbad,\n' >empty.csv
printf 'text,label\ngood,a\nbad,a\n' >single.csv
refuses 2 "empty.csv:3" train bert empty.csv --quiet
refuses 2 "single.csv" train bert single.csv --quiet
refuses 2 "HF_HUB_OFFLINE" train bert "$bert/task/rows.csv" --as-written --quiet
refuses 2 "not both" train bert new.csv --val new.csv --val-fraction 0.2
refuses 2 "--warm-up is 100" train bert new.csv --warm-up 100
refuses 2 "it can be from 3 to 66" predict "$bert/format-1" new.csv --max-length 2 --quiet
refuses 2 "paceline predict MODEL DATA" predict run
