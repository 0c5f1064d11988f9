# shellcheck shell=bash disable=SC2034
# Sourced by tests of the command on a GPU, which may be a real one or the emulator's.
models=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../models")
# shellcheck source=tests/cli/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
export HF_HUB_OFFLINE=1 OMP_WAIT_POLICY=passive

cp -r "$models/resnet/task" images
cp -r "$models/bert/references/bert" model
cp "$models/bert/task/vocab.txt" model
head -n 81 "$models/bert/task/rows.csv" >rows.csv
bert=(train bert rows.csv --as-written --model model --lr 1e-3 --threads 1)
resnet=(train resnet images --model resnet20 --threads 1)

# values RUN KEY: every value of that key in the run's record, one a line.
values() {
    sed -n "s/^ *\"$2\": \([^,]*\),\?$/\1/p" "$1/run.json"
}

value() {
    values "$@" | sed -n 1p
}

# tensors FILE: all but the header, which holds times.
tensors() {
    tail -c +$((9 + $(od -An -tu8 -N8 "$1"))) "$1"
}

records() {
    [ "$(value "$1" "$2")" = "$3" ] || fail "$1 has $2 $(value "$1" "$2"), not $3"
}

# agree TOLERANCE FILE FILE: two lists of finite numbers do, within the tolerance.
agree() {
    paste "$2" "$3" | awk -v most="$1" '
        NF != 2 || /[^-+.e0-9\t]/ || $1 - $2 > most || $2 - $1 > most { print NR ": " $0; exit 1 }
        END { if (NR == 0) exit 1 }' || fail "numbers differ by more than $1"
}

# predicts_as FILE: the predictions in `out` are those in the file, but for rounding.
predicts_as() {
    cmp <(sed 's/,[^,]*$//' out) <(sed 's/,[^,]*$//' "$1") || fail "other labels than in $1"
    agree 1e-4 <(sed '1d; s/.*,//' out) <(sed '1d; s/.*,//' "$1")
}
