#!/usr/bin/env bash
# What the loop does on several ranks, whatever the model.
# shellcheck source=tests/train/ranks.sh
source "$(dirname "$0")/ranks.sh"
choose_model bert
train+=(--batch 3)

exits 0 on 3 "$build/src/ranks_exchange"

# Only rank 0 sees the folder, and finds it without --out. A lost rank costs no bit of the result.
mkdir elsewhere
cp -r model rows.csv val.csv elsewhere
apart() {
    on 1 "$@" : -n 1 env -C elsewhere PACELINE_HOST=far "$@"
}
long=("${train[@]}" --epochs 30)
exits 0 on 2 "${long[@]}" --out unbroken
[ "$(field unbroken best_epoch)" -lt 30 ] || fail "the best epoch need not be brought back"
OMPI_MCA_odls_base_sigkill_timeout=1 job_fails on 2 "${noted[@]}" "${long[@]}" --checkpoint-seconds 1e-9 &
until_saved runs/bert-rows
kill -KILL "$(cat process.1)"
wait $!
! is_open_mpi || holds err "If a rank was lost" # MPICH kills the others without warning
cp -r runs/bert-rows killed
exits 0 apart "${long[@]}" --resume
holds err "resuming runs/bert-rows"
has runs/bert-rows hosts 2
cmp unbroken/model.safetensors runs/bert-rows/model.safetensors || fail "other weights"
[ ! -e elsewhere/runs ] || fail "rank 1 made a folder"

rm -r runs/bert-rows
mv killed runs/bert-rows
exits 0 "${long[@]}" --resume
has runs/bert-rows global_batch 6
holds runs/bert-rows/run.json '"sizes"'
exits 0 on 3 "${long[@]}" --resume
counts err 1 "has finished already"

# A rank that freezes is named by the others.
job_fails on 2 "${noted[@]}" env PACELINE_DEADLINE=2 "${train[@]}" --epochs 9999 --out frozen &
until_saved frozen
kill -STOP "$(cat process.1)"
wait $!
holds err "paceline: rank 1 stalled"
has frozen status '"failed"'
has frozen peak_bytes null

# Failures of one rank, and of all.
refused() {
    all_exit "$1" "$2" 1 "${watched[@]}" "${train[@]}" --out refused : \
        -n 1 "${watched[@]}" env -C elsewhere PACELINE_HOST=far "${train[@]}" "${@:3}"
    [ ! -e refused ] || fail "a refused job made its folder"
}
refused 2 "rank 1 (on far): it has seed 1, and rank 0 has 0" --seed 1
printf x | dd of=elsewhere/model/model.safetensors bs=1 seek=20000 conv=notrunc status=none
refused 2 "its first weights are not rank 0's"
sed -i '$d' elsewhere/rows.csv
refused 2 "it has data_sha256"
rm elsewhere/rows.csv
refused 2 "rank 1 (on far): cannot"
mkdir full
ln -s absent/folder full/checkpoint-8.safetensors
all_exit 1 "full/checkpoint-8" 2 "${watched[@]}" "${train[@]}" --out full
has full status '"failed"'
all_exit 1 diverged 2 "${watched[@]}" "${train[@]}" --lr 1e9 --out diverged
all_exit 1 "missed the target" 2 "${watched[@]}" "${train[@]}" --lr 1e-9 --target 1 --out missed
all_exit 2 "node memory" 2 "${watched[@]}" paceline train tgn events.csv
all_exit 2 "standard input" 2 "${watched[@]}" paceline train bert -

# Under a launcher, a build without the ring does not become several runs.
mkdir bare
cp -P "$build"/src/libpaceline.so* bare
exits 1 env LD_LIBRARY_PATH=bare PMI_RANK=1 PMI_SIZE=2 "${train[@]}"
holds err "cannot load the ring library"
exits 0 env LD_LIBRARY_PATH=bare PMI_RANK=1 PMI_SIZE=2 "${train[@]}" --alone --out own
has own ranks 1

# Scaling curves, at one batch a rank and at one global batch. A run that exchanged nothing, or that
# changed its size, is on neither.
exits 0 "${train[@]}" --steps 5 --out one
exits 0 "${train[@]}" --steps 5 --batch 6 --out joined
exits 0 on 2 "${train[@]}" --steps 5 --out two
exits 0 on 2 env PACELINE_EXCHANGE=0 "${train[@]}" --steps 5 --out idle
holds out "exchanged nothing"
[ "$(ls idle)" = run.json ] || fail "ranks that exchanged nothing saved a model"
exits 0 paceline compare one two
holds out "Weak scaling"
exits 0 paceline compare joined two
holds out "Strong scaling"
for run in idle runs/bert-rows; do
    exits 0 paceline compare one $run
    counts out 0 "scaling of"
    exits 0 paceline compare two $run
    counts out 0 "scaling of"
done
