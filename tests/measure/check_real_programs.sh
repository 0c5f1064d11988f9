#!/usr/bin/env bash
# `paceline measure` with what the plain tests only imitate: Python, tqdm, mpirun and the examples.
# Usage: check_real_programs.sh PACELINE PYTHON_BIN_FOLDER
# shellcheck source-path=SCRIPTDIR disable=SC2016
examples=$(realpath "$(dirname "$0")/../../examples/measure")
PATH=$(realpath "$2"):$PATH
source "$(dirname "$0")/../cli/common.sh"
unset PYTHONUNBUFFERED
stop=(--metric 'acc=([0-9.]+)' --target 0.9 --stop-at-target)

# Each fails by itself unless its reading gets out, and it is stopped, while it still runs.
exits 0 paceline measure "${stop[@]}" sh -c 'python -c "
import time; print(\"acc=0.95\"); time.sleep(30); exit(1)" | cat'
exits 0 paceline measure "${stop[@]}" python -I -c '
import time; print("acc=0.95"); time.sleep(30); exit(1)'
exits 0 paceline measure "${stop[@]}" --progress '(\d+)/100 ' --out bar python -c '
import time, tqdm
bar = tqdm.trange(100, colour="green", mininterval=0)
for step in bar:
    bar.set_postfix(acc=step / 10)
    time.sleep(30 if step == 9 else 0.01)
exit(1)'
holds bar/run.json '"samples": 9,'

# Forked workers, such as a DataLoader's, share their parent's pages.
exits 0 paceline measure --out shared python -c '
import multiprocessing, time
block = b"x" * (400 << 20)
with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(time.sleep, [2] * 4)'
grep -qE 'memory  4[0-7][0-9] MiB' out || fail "400 MiB that five processes share"

mpirun=(mpirun --allow-run-as-root --oversubscribe -n 3)
exits 0 "${mpirun[@]}" paceline measure --out merged "${stop[@]}" \
    sh -c 'sleep 1; [ "$OMPI_COMM_WORLD_RANK" != 0 ] || echo acc=0.95; sleep 30; exit 1'
holds merged/run.json '"ranks": 3'
holds merged/run.json '"status": "reached"'
for rank in 0 2; do
    exits 1 "${mpirun[@]}" paceline measure --out "failed-$rank" \
        sh -c 'sleep 1; [ "$OMPI_COMM_WORLD_RANK" != $0 ] || exit 3; sleep 600' $rank
    holds "failed-$rank/run.json" "the command exited with status 3"
done
# The signal waits for all three commands, which a busy machine may be slow to start.
"${mpirun[@]}" paceline measure --out interrupted \
    sh -c 'touch "began-$OMPI_COMM_WORLD_RANK"; exec sleep 600' >out 2>err &
launcher=$!
until [ -e began-0 ] && [ -e began-1 ] && [ -e began-2 ]; do
    kill -0 $launcher || fail "mpirun ended by itself"
    sleep 0.1
done
kill $launcher
wait $launcher || true
holds interrupted/run.json '"status": "interrupted"'
exits 0 paceline measure --out outside "${mpirun[@]}" true

exits 0 "$examples/run.sh" digits
cat out
[ "$(grep -l '"status": "reached"' digits/*/run.json | wc -l)" = 6 ] || fail "a run missed 96%"
