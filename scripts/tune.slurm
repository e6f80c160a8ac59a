#!/usr/bin/env bash
#SBATCH --job-name=sedlm-tune
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --time=02:10:00
# A search over several machines. TRAIN and DIR must be on a file system that all of them mount at the same path.
# Usage: sbatch scripts/tune.slurm TRAIN DIR [more options of sedlm tune]. Submit it again to resume.
set -euo pipefail
train=$1 out=$2
shift 2
# The chief has no authentication: use this only on a network that you trust.
chief="$(hostname):$((20000 + SLURM_JOB_ID % 10000))"
sedlm tune "$train" --out "$out" --listen "$chief" --workers 0 --max-minutes 120 "$@" &
srun sedlm tune "$train" --out "$out" --join "$chief" --workers "${SLURM_GPUS_PER_NODE:-1}" "$@"
wait $!
