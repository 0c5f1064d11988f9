#!/usr/bin/env bash
# The libraries export all that the headers declare, and nothing else.
# Usage: test_exports.sh PACELINE CC NM LIBRARY [RING_LIBRARY]
# shellcheck source-path=SCRIPTDIR
include=$(realpath "$(dirname "$0")/../../include")
source "$(dirname "$0")/../cli/common.sh"
cc=$2 nm=$3

# declared HEADER...: their functions, whether or not they are marked for export.
declared() {
    "$cc" -E -P -I"$include" "$@" | grep -oE '\bpace_\w+\(' | tr -d '(' | sort -u
}

# exports LIBRARY: just the names on standard input.
exports() {
    sort -u >wanted
    "$nm" --dynamic --defined-only "$1" | awk '{ print $3 }' | sort >found
    holds wanted pace_version
    diff wanted found >out || fail "$1 (>) differs from the headers (<)"
}

for header in "$include"/paceline/*.h; do
    exits 0 "$cc" -std=c99 -pedantic-errors -fsyntax-only -I"$include" "$header"
    [[ $header == */paceline.h ]] || holds "$include/paceline/paceline.h" "<${header#"$include/"}>"
done

declared "$include/paceline/ring.h" >ring
declared "$include/paceline/status.h" >shared
declared "$include/paceline/paceline.h" | comm -23 - ring | cat - shared | exports "$4"
if [ -n "${5:-}" ]; then
    exports "$5" <ring
    "$nm" --dynamic --defined-only "$(dirname "$5")/libpaceline-pmpi.so" >found
    holds found MPI_Allreduce
    ! grep -vi mpi_allreduce found >out || fail "the preload exports more than MPI's call"
fi
