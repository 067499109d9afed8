#!/usr/bin/env bash
# A million files, twice over. They take 9 GB.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

export RUNS=${RUNS:-1}
input million generate tree 1000000 million
input flat generate folder 1000000 flat
compare "1,000,000 files in one folder" 1 "batchrun flat" "in a tree" "batchrun million"
batchrun --quiet --restart --journal million.journal million
compare "resuming 1,000,000 finished files" 2 "batchrun --resume --journal million.journal million" \
    "checking them" "batchrun million"
