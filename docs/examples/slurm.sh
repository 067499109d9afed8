#!/usr/bin/env bash
# Spreads one batchrun job over a Slurm array, and merges the reports when it has ended.
#
#   ./slurm.sh 4 all ARGUMENT...   submits 4 shards of `batchrun ARGUMENT...`
#   ./slurm.sh 4 2,3 ARGUMENT...   submits shards 2 and 3 again, which go on where they stopped
#
# Run it in a folder that every node sees. It prints the ids of the array and of the merge job.
set -euo pipefail

# The count is passed on, because SLURM_ARRAY_TASK_COUNT is wrong when only some tasks are submitted.
shards=$1 tasks=$2
shift 2

if [[ $tasks == this ]]; then
    exec batchrun --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume "$@"
fi

[[ $tasks != all ]] || tasks=$(seq -s , "$shards")
# A task that never gets to start must not be stood in for by an older report.
for task in ${tasks//,/ }; do
    rm -f "batchrun-report.shard-$task.json"
done
array=$(sbatch --parsable --job-name batchrun --array "$tasks" "$0" "$shards" this "$@")

# afterany, because a shard exits with 1 if any of its items failed.
reports=$(seq -s ' ' -f 'batchrun-report.shard-%.0f.json' "$shards")
merge=$(sbatch --parsable --job-name batchrun-merge --dependency "afterany:${array%;*}" \
    --wrap "batchrun --merge $reports")
echo "${array%;*} ${merge%;*}"
