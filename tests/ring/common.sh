# shellcheck shell=bash disable=SC2034
# Sourced by tests that run on several ranks. Their first argument is the command's path.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(dirname "$(realpath "$1")")
programs=$build/tests/ring
# shellcheck source=tests/cli/common.sh
source "$root/tests/cli/common.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader # no network, and a quicker start
# MPI leaks, from plug-ins that it has unloaded by the time of the report.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
unset "${!PACELINE_@}"

# on RANKS COMMAND...
on() {
    timeout 300 "${MPIEXEC:-mpirun}" -n "$@" </dev/null
}

is_open_mpi() {
    [[ $("${MPIEXEC:-mpirun}" --version) == *open-mpi.org* ]]
}

# A launcher's status for a rank that failed differs from MPI to MPI; timeout's is a hang.
job_fails() {
    local status=0
    "$@" >out 2>err || status=$?
    if [ $status = 0 ] || [ $status = 124 ] || grep -q FAILED err; then
        fail "status $status from $*"
    fi
}

# counts FILE NUMBER TEXT: that many lines hold the text.
counts() {
    [ "$(grep -cF -- "$3" "$1")" = "$2" ] || fail "$1 does not have $2 lines with: $3"
}

skip() {
    echo "skipped: $1"
    exit 77
}
