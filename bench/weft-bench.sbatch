#!/bin/sh
# Accepts a fabric with Slurm: `sbatch weft-bench.sbatch`, with weft-bench on the PATH.
# Options of sbatch replace those below, so `sbatch --nodes 64 ...` validates 64 nodes.
# Arguments after the script's name go to the survey.
#SBATCH --job-name=weft-bench
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --exclusive
#SBATCH --time=10
#SBATCH --output=weft-bench-%j.txt
set -e

# What one node offers, and which NIC Weft would use.
srun --nodes=1 --ntasks=1 weft-info

# Every node takes part. A failure ends the job here, with a status other than 0.
srun --mpi=pmix --kill-on-bad-exit weft-bench --validate

# One pair of ranks on two nodes. Draw it later with `weft-bench plot weft-bench-JOB.csv`.
srun --mpi=pmix --kill-on-bad-exit --nodes=2 --ntasks=2 --ntasks-per-node=1 \
    weft-bench survey --output "weft-bench-$SLURM_JOB_ID.csv" "$@"
