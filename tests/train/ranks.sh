# shellcheck shell=bash disable=SC2034
# Sourced by tests that train on several ranks.
# shellcheck source=tests/ring/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../ring/common.sh"
export HF_HUB_OFFLINE=1 OMPI_MCA_odls_base_sigkill_timeout=0

# choose_model NAME sets `train` to a command that trains it in a moment, and `tolerance` to how
# far rounding moves a weight in three epochs at batch 6, but for `noisy` of them. An epoch's last
# step should have a single sample, and the validation two, so that some ranks are left without any.
choose_model() {
    case $1 in
    bert | xlnet)
        mkdir model
        cp "$root/tests/models/bert/references/$1"/{config.json,model.safetensors} model
        cp "$root/tests/models/bert/task/vocab.txt" model
        head -n 44 "$root/tests/models/bert/task/rows.csv" >rows.csv
        printf 'review,verdict\nthe film was good,=good\nthe plot was bad,-1\n' >val.csv
        train=(paceline train bert rows.csv --val val.csv --model model --lr 1e-3)
        # Softmax ignores the keys' biases, and XLNet's segments in a single text. Their gradients
        # are rounding errors, which Adam scales up.
        tolerance=1e-5 noisy=36
        [ "$1" = bert ] || noisy=160
        ;;
    *) fail "there is no model $1" ;;
    esac
    train+=(--threads 1 --precision fp32)
}

# field RUN KEY: every value of that key in the run's record, one a line.
field() {
    sed -n "s/^ *\"$2\": \([^,]*\),\?$/\1/p" "$1/run.json"
}

# has RUN KEY VALUE: the first of those is that value.
has() {
    [ "$(field "$1" "$2" | head -n 1)" = "$3" ] || fail "$1 has $2 $(field "$1" "$2"), not $3"
}

weights() {
    od -An -v -f -w4 -j $((8 + $(od -An -tu8 -N8 "$1/model.safetensors"))) "$1/model.safetensors"
}

# close WHAT FILE FILE [EXCEPTIONS]: two lists of numbers agree within the tolerance.
close() {
    paste "$2" "$3" | awk -v most="$tolerance" -v exceptions="${4:-0}" '
        NF != 2 || /nan/ || $1 - $2 > most || $2 - $1 > most { far++ }
        END { exit far > exceptions || NR == 0 }' || fail "$1 differ"
}

# matches RUN RUN: the two did the same training.
matches() {
    close "the weights of $1 and $2" <(weights "$1") <(weights "$2") "$noisy"
    for key in loss val accuracy samples step global_batch best_epoch; do
        close "$key of $1 and $2" <(field "$1" $key) <(field "$2" $key)
    done
}

# until_saved RUN: waits for its first checkpoint.
until_saved() {
    for _ in {1..3000}; do
        ! compgen -G "$1/checkpoint-*.safetensors" >/dev/null || return 0
        sleep 0.01
    done
    fail "$1 has no checkpoint"
}

# Each rank of a job that starts with these words notes its process. With the second it notes its
# exit status too, and keeps that from the launcher.
# shellcheck disable=SC2016
noted=(bash -c 'echo $$ >process.${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; exec "$@"' --)
# shellcheck disable=SC2016
watched=(bash -c '"$@"; echo $? >status.$$' -- "${noted[@]}")

# all_exit STATUS MESSAGE RANKS ARGUMENTS...: every rank has that status, and one says why.
all_exit() {
    rm -f status.*
    on "${@:3}" >out 2>err || true
    [ "$(sort -u status.*)" = "$1" ] || fail "the ranks' statuses are $(cat status.*)"
    counts err 1 "$2"
    counts err 1 "paceline: "
}
