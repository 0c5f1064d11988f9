#!/usr/bin/env bash
# Builds and tests Paceline with other compilers, libraries and processors, and runs the checks
# that are too slow for CI.
set -euo pipefail
# shellcheck source=tools/needs.sh
source "$(dirname "$0")/needs.sh"
cd "$root"

all_ports=(gcc clang onednn3 mpich no-mpi ring-only baseline aarch64 keras frameworks models huge
    packages bare)

usage() {
    cat <<'END'
Usage: ./dev ports [NAME...] [-- CTEST_ARGUMENTS...]

Builds each port in build/NAME with warnings as errors, and runs its tests. The default is all:

  gcc        gcc, with the system's oneDNN and Open MPI
  clang      clang, with LLVM's OpenMP
  onednn3    oneDNN 3, from the prefix $ONEDNN or else from conda-forge
  mpich      MPICH in place of Open MPI
  no-mpi     without the ring library
  ring-only  the ring library alone, which is only built
  baseline   without the kernels for AVX2 and AVX-512
  aarch64    cross-compiled, and tested under qemu-user; needs Debian
  keras      paceline.keras, with TensorFlow
  frameworks measure's projections of Transformers, Lightning and Keras; needs a quiet machine
  models     the counts that `estimate` takes from configs, against traces of every architecture
  huge       an allreduce of more than 2^31 elements
  packages   the four ways to install, each used with the checkout hidden
  bare       the .deb, the wheel and ./dev demo, each in a bare system from debootstrap; needs root

Example:
  ./dev ports clang aarch64 -- -R 'kernels|pytorch'
END
}

# build FLAGS...
build() {
    local carquet=libcarquet.so
    [ "$port" = aarch64 ] || need_parquet
    cmake -S . -B "build/$port" -G Ninja -DCMAKE_COMPILE_WARNING_AS_ERROR=ON --log-level=ERROR \
        --no-warn-unused-cli -DPACELINE_CARQUET="$carquet" "$@" >/dev/null
    cmake --build "build/$port" >&2
}

# run_tests [WRAPPER...]
run_tests() {
    "$@" ctest --test-dir "build/$port" --output-on-failure --no-tests=error "${ctest_arguments[@]}"
}

port_gcc() {
    build -DCMAKE_C_COMPILER=gcc
    run_tests
}

port_clang() {
    need clang libomp-dev
    build -DCMAKE_C_COMPILER=clang
    run_tests
}

port_onednn3() {
    local prefix=${ONEDNN:-$cache/onednn3} conda
    if [ ! -e "$prefix/include/dnnl.h" ]; then
        [ -z "${ONEDNN:-}" ] || give_up "there is no $ONEDNN/include/dnnl.h"
        conda=$(command -v micromamba || command -v mamba || command -v conda) ||
            give_up "set ONEDNN to the prefix of a oneDNN 3, or install micromamba, mamba or conda"
        "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            'onednn=3.*=omp*' >&2
    fi
    grep -q 'define DNNL_VERSION_MAJOR 3' "$prefix/include/oneapi/dnnl/dnnl_version.h" ||
        give_up "$prefix has another oneDNN than 3"
    build -DDNNL_ROOT="$prefix"
    run_tests
}

port_mpich() {
    need "${mpich_packages[@]}"
    build -DMPI_EXECUTABLE_SUFFIX=.mpich
    # MPICH spins while it waits, so its ranks must be few.
    run_tests env RANKS=3 LAYOUTS=2 CTEST_PARALLEL_LEVEL=1
}

port_no-mpi() {
    build -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
    run_tests
}

port_ring-only() {
    build -DPACELINE_RING_ONLY=ON
}

port_baseline() {
    build
    run_tests env PACELINE_ISA=baseline
}

# Unpacks the libraries' arm64 packages into $1. apt keeps its state there, apart from the system's.
make_sysroot() {
    local state=$1/apt package link
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
        -o Dir::State::status=/dev/null -o "Dir::Cache=$state" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)")
    say "unpacking arm64 packages into $1"
    mkdir -p "$state/lists/partial" "$state/archives/partial" "$1/usr/lib"
    ln -sfn usr/lib "$1/lib"
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends "${library_packages[@]}"
    for package in "$state"/archives/{lib,zlib,ocl-icd}*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1"
    done
    find "$1" -lname '/*' | while read -r link; do
        ln -sfn "$1$(readlink "$link")" "$link"
    done
    rm -r "$state"
    echo "${library_packages[*]}" >"$1/unpacked.txt"
}

# Tests start programs of their own, so the kernel must hand those to qemu. Where the system has not
# told it to, a user namespace does (from Linux 6.7), and the system stays as it is.
with_qemu() {
    if [ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]; then
        "$@"
        return
    fi
    unshare --map-root-user --mount bash -ec 'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        grep ^: /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
        exec "$@"' bash "$@"
}

port_aarch64() {
    local sysroot=$cache/aarch64
    need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static
    [ "$(cat "$sysroot/unpacked.txt" 2>/dev/null)" = "${library_packages[*]}" ] || make_sysroot "$sysroot"
    with_qemu true || give_up "cannot hand programs to qemu; install binfmt-support"
    build --toolchain cmake/aarch64.cmake -DCMAKE_SYSROOT="$sysroot"
    run_tests with_qemu env QEMU_LD_PREFIX="$sysroot" RANKS=3 LAYOUTS=2
}

port_keras() {
    ./dev build
    need_python keras
    bash tests/python/check_keras.sh "$tools/python"
}

port_frameworks() {
    ./dev build
    need_python frameworks
    "$tools/python" bench/frameworks.py
}

port_models() {
    ./dev build
    need_python peers
    PYTHONPATH=python "$tools/python" tests/cost/check_models.py build/release/tests/cost/count_model
}

port_huge() {
    ./dev build
    may_skip bash tests/ring/check_huge.sh build/release/paceline
}

port_packages() {
    need "${shell_packages[@]}"
    ./dev build
    ./dev package
    bash tests/package/check_installs.sh build/release/paceline dist/*.deb dist/*.whl
}

port_bare() {
    need debootstrap lintian
    ./dev package
    bash tests/package/check_bare.sh dist/*.deb dist/*.whl
}

ports=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    case $1 in
    --help | -h) usage && exit ;;
    *) declare -F "port_$1" >/dev/null || { say "there is no port \"$1\"" && usage >&2 && exit 2; } ;;
    esac
    ports+=("$1")
    shift
done
ctest_arguments=("${@:2}")
[ ${#ports[@]} -gt 0 ] || ports=("${all_ports[@]}")

need_compiler
need "${test_packages[@]}"
mkdir -p build
for port in "${ports[@]}"; do
    say "port $port"
    "port_$port"
done | tee build/ports.log
shopt -s nullglob
for port in "${ports[@]}"; do
    logs+=("build/$port"/Testing/Temporary/LastTest.lo[g])
done
awk -f tools/skips.awk build/ports.log "${logs[@]}"
