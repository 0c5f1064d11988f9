#!/usr/bin/env bash
# Trains on four nodes under Slurm. Its arguments are those of paceline train:
#
#   sbatch examples/train.sbatch resnet /data/photos --model resnet50 --out runs/photos
#
# Submit it again after a time limit or a lost node, with any number of nodes, and the run goes on.
#SBATCH --job-name=paceline
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --requeue
# Five minutes before the time limit, the ranks end their step and save a checkpoint.
#SBATCH --signal=USR1@300

# Each rank gets its share of the node's cores. With MPICH, use --mpi=pmi2.
exec srun --mpi=pmix --kill-on-bad-exit \
    --cpus-per-task=$((SLURM_CPUS_ON_NODE / SLURM_NTASKS_PER_NODE)) \
    paceline train "$@" --resume
