#!/usr/bin/env bash
# Builds the fuzzer and runs its targets in turn. docs/fuzzing.md says more.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath -m "$here/../../build/fuzz")
work=$(realpath -m "${FUZZ_FOLDER:-$build/work}")
fuzzer=${FUZZER:-$build/tests/fuzz/fuzzer}

usage() {
    cat <<END
Usage: $0 [SECONDS] [TARGET...] [-FLAG=VALUE...]    fuzz each target so long; default 60, and all
       $0 TARGET FILE...                            run a target on these inputs

The targets are: $(cd "$here/seeds" && echo *)
Flags go to libFuzzer. Corpora and findings are kept in $work.
END
}

build_fuzzer() {
    local flags=(-O1 -gline-tables-only "-fsanitize=fuzzer-no-link,float-cast-overflow"
        "-fsanitize-coverage-ignorelist=$here/unguided.txt")
    cmake -S "$here/../.." -B "$build" -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang \
        -DCMAKE_BUILD_TYPE=Fuzz -DPACELINE_SANITIZE=ON -DCMAKE_C_FLAGS="${flags[*]}" >/dev/null
    cmake --build "$build" --target fuzzer >&2
}

# Stacks of allocations are left out for speed; running a finding again shows them.
fuzz() {
    mkdir -p "$work/corpus/$1" "$work/findings"
    FUZZ_TARGET=$1 ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=16:malloc_context_size=2 \
        "$fuzzer" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 -max_len=16384 \
        -len_control=0 -entropic_scale_per_exec_time=1 -print_final_stats=1 -close_fd_mask=1 \
        -dict="$here/dictionaries/$1.dict" -artifact_prefix="$work/findings/$1-" "${flags[@]}" \
        "$work/corpus/$1" "$here/seeds/$1"
}

seconds=60 targets=() files=() flags=()
for word in "$@"; do
    if [[ $word =~ ^[0-9]+$ ]]; then
        seconds=$word
    elif [[ $word == -*=* ]]; then
        flags+=("$word")
    elif [[ $word =~ ^[a-z]+$ && -d $here/seeds/$word ]]; then
        targets+=("$word")
    elif [[ -f $word && ${#targets[@]} == 1 ]]; then
        files+=("$(realpath "$word")")
    elif [[ $word == --help || $word == -h ]]; then
        usage && exit
    else
        usage >&2 && exit 2
    fi
done
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(ls "$here/seeds")
[ -n "${FUZZER:-}" ] || build_fuzzer

# A target that crashes leaves its folder behind.
TMPDIR=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR UBSAN_OPTIONS=print_stacktrace=1
export ASAN_OPTIONS=allocator_may_return_null=1:allocator_release_to_os_interval_ms=-1
if [ ${#files[@]} -gt 0 ]; then
    FUZZ_TARGET=${targets[0]} "$fuzzer" "${flags[@]}" "${files[@]}"
    exit
fi
failed=()
for target in "${targets[@]}"; do
    fuzz "$target" || failed+=("$target")
done
[ ${#failed[@]} = 0 ] || { echo "findings in ${failed[*]}: see $work/findings" >&2 && exit 1; }
