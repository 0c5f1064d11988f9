#!/usr/bin/env bash
# libpaceline-pmpi.so in the Fortran example, through each of MPI's three bindings.
# shellcheck source=tests/ring/common.sh
source "$(dirname "$0")/common.sh"

compiler=${MPIEXEC/mpiexec/mpifort}
[ "$SANITIZE" != ON ] || skip "the Fortran example is not built with the sanitizers"
[ -z "${QEMU_LD_PREFIX:-}" ] || skip "$compiler does not build for the emulated processor"
"$compiler" --version >/dev/null 2>&1 || skip "there is no $compiler; install gfortran"
cp "$root/examples/ring/unchanged.f90" f08.f90
sed 's/use mpi_f08/use mpi/' f08.f90 >module.f90
sed "/use mpi_f08/d; s/implicit none/&\n include 'mpif.h'/" f08.f90 >header.f90
for binding in f08 module header; do
    exits 0 "$compiler" -fallow-argument-mismatch $binding.f90 -o $binding
    exits 0 on 2 env "LD_PRELOAD=$build/src/libpaceline-pmpi.so" PACELINE_VERBOSE=1 ./$binding
    holds out "every sum is 3"
    holds err "took 20 of 20"
done
