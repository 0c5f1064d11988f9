#!/usr/bin/env bash
# What the commands replace, and what they leave alone.
bert=$(dirname "$(realpath "$0")")/../models/bert/format-1
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

is_mine() {
    [ "$(cat "$1")" = mine ] || fail "$1 was replaced"
}

paceline data generate events all.csv --events 400
head -n 302 all.csv >first.csv
(sed -n 2p all.csv && tail -n 100 all.csv) >later.csv
tgn=("${small[@]}" --steps 1 --threads 1 --quiet)
exits 0 paceline train tgn first.csv "${tgn[@]}" --out run

# Naming the folder gives no leave to touch the user's files in it.
for name in model.safetensors config.json run.json checkpoint-5.safetensors state.safetensors \
    .replaced/notes; do
    mkdir -p "$(dirname "with-$name/$name")" && echo mine >"with-$name/$name"
    refuses 2 "$name exists" train tgn first.csv "${tgn[@]}" --out "with-$name" --overwrite
    is_mine "with-$name/$name"
done
exits 0 paceline measure --out with-config.json -- true
refuses 2 "another command" measure --out run --overwrite -- true
refuses 2 "among the inputs" train tgn run/scores.csv "${tgn[@]}" --out run --overwrite \
    --src source --dst destination --time time --features none

text=(train bert "$bert/../task/rows.csv" --as-written --steps 1 --threads 1 --quiet --out tuned --overwrite)
mkdir tuned && echo mine >tuned/merges.txt
refuses 2 "merges.txt exists" "${text[@]}" --model "$bert"
mv tuned/merges.txt .
exits 0 paceline "${text[@]}" --model "$bert"
refuses 2 "among the inputs" "${text[@]}" --model tuned
mv merges.txt tuned
exits 0 paceline train tgn first.csv "${tgn[@]}" --out tuned --overwrite --seed 1
is_mine tuned/merges.txt
[ ! -e tuned/vocab.txt ] || fail "the replaced run's tokenizer stayed"

# The runs of older releases do not list their tokenizer's files.
cp -r --no-preserve=mode "$bert" older
echo another >>older/vocab.txt
touch -d '1 hour ago' older/vocab.txt
echo mine >older/vocab.json
touch -d '1 minute ago' older/run.json
refuses 2 "vocab.json exists" "${text[@]}" --model "$bert" --out older
rm older/vocab.json
exits 0 paceline "${text[@]}" --model "$bert" --out older

# Exports and embeddings.
printf 'workload,system,time\nw,a,10\n' >times.csv
for flag in --csv --markdown --html; do
    echo mine >report
    refuses 2 "add --overwrite" compare times.csv $flag report
    is_mine report
    exits 0 paceline compare times.csv $flag report --overwrite
    exits 0 paceline compare run $flag report
done
for flag in --markdown --html; do
    for edit in "\$aMy conclusions" 's/Assumptions/assumptions/'; do
        exits 0 paceline compare times.csv $flag report --overwrite
        sed -i "$edit" report
        refuses 2 "is not an unedited" compare times.csv $flag report
    done
done
exits 0 paceline compare times.csv --csv report.csv
sed -i '1s/$/,notes/' report.csv
refuses 2 "add --overwrite" compare times.csv --csv report.csv
printf 'node\n1\n' >nodes.ids.csv
refuses 2 "nodes.ids.csv exists" embed run --out nodes.npy --overwrite --quiet
refuses 2 "among the inputs" embed run nodes.ids.csv --out nodes.ids.csv --overwrite --quiet

# States.
chmod 600 run/*.safetensors
refuses 2 "another model" predict run later.csv --save-to tuned/state.safetensors --overwrite
refuses 2 "among the inputs" predict run later.csv --save-to later.csv --overwrite --quiet
refuses 2 "among the inputs" predict run later.csv --save-to run/model.safetensors --overwrite
exits 2 flock run paceline predict run later.csv --save
holds err "another process is training"
exits 0 paceline predict run later.csv --save
refuses 2 "events since its training" train tgn first.csv "${tgn[@]}" --out run --overwrite
exits 0 paceline train tgn all.csv "${tgn[@]}" --out run --overwrite
[ "$(stat -c %a run/*.safetensors | uniq)" = 600 ] || fail "a mode changed"

# What a kill leaves after the first rename of a run that replaces another.
cp -r run killed
cp tuned/model.safetensors killed
cp tuned/state.safetensors killed/.paceline-0000000000000001.partial
cp tuned/config.json killed/.paceline-0000000000000002.partial
printf '%s\n' 'Paceline commit, format 1' .paceline-0000000000000000.partial/model.safetensors \
    .paceline-0000000000000001.partial/state.safetensors \
    .paceline-0000000000000002.partial/config.json >killed/.paceline-commit
exits 0 paceline predict killed later.csv
cmp out <(paceline predict tuned later.csv --quiet) || fail "the commit was not finished"

# What a kill leaves while a run's checkpoints are being set aside, and an older release's litter.
cp -r tuned moving && mkdir moving/.paceline-moving
cp moving/checkpoint-1.safetensors moving/checkpoint-2.safetensors.partial
echo mine >moving/checkpoint-3.safetensors.partial
mv moving/checkpoint-1.safetensors moving/.paceline-moving
exits 0 paceline train tgn first.csv "${small[@]}" --steps 2 --seed 1 --out moving --resume
holds err "after step 1"
[ ! -e moving/checkpoint-2.safetensors.partial ] || fail "a half-written checkpoint stayed"
is_mine moving/checkpoint-3.safetensors.partial

# Old records go only once the new one is in place. Here a folder is in its way.
exits 0 paceline measure --out several --runs 2 -- true
exits 2 paceline measure --out several --overwrite -- mkdir several/run.json
[ -e several/002-true/run.json ] || fail "a record went for nothing"
rmdir several/run.json
paceline measure --out several --overwrite --json -- true >several/run.json
[ "$(ls several)" = run.json ] || fail "the old records stayed"
exits 0 paceline compare several

# A terminal gets control characters as text, and a pipe as they are.
printf 'src,dst,timestamp\n\033[31mred,2,%s\n' "$(tail -n 1 all.csv | cut -d, -f3)" >red.csv
exits 0 paceline predict run red.csv --quiet
holds out $'\033[31mred'
exits 0 script -qec "paceline predict run red.csv --quiet; paceline $(printf '\033x'); true" \
    /dev/null </dev/null
holds out '\u001b[31mred'
holds out '\u001bx'
! grep -q $'\033' out || fail "an escape reached the terminal"
