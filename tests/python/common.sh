# shellcheck shell=bash
# Sourced by the checks of the Python package, whose first argument is a Python.
tests=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$tests/../..")
python=$(realpath --no-symlinks "$(command -v "${1:?give the path of a Python}")")
# shellcheck source=tests/cli/common.sh
source "$root/tests/cli/common.sh" "$python"
export PYTHONPATH=$root/python OMP_NUM_THREADS=1 TF_CPP_MIN_LOG_LEVEL=2 KERAS_BACKEND=tensorflow
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset MASTER_ADDR MASTER_PORT RANK WORLD_SIZE LOCAL_RANK

# on RANKS ARGUMENTS...: Python under mpirun. A hang ends with status 124.
on() {
    timeout --kill-after 5 120 mpirun --oversubscribe --mca odls_base_sigkill_timeout 0 -n "$1" \
        "$python" "${@:2}"
}

# passes RANKS FILE: the file's tests, which rank 0 lists.
passes() {
    exits 0 on "$1" "$tests/$2"
    holds out "all passed"
    cat out
}

# learns EXAMPLE ARGUMENTS...
learns() {
    exits 0 on 2 "$root/examples/ring/$1" "${@:2}"
    grep -qE '^2 ranks: accuracy (0\.9|1\.0)' out || fail "$* did not learn"
}
