#!/usr/bin/env bash
# Resuming a job that is done, beside doing it.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

input million generate tree 1000000 million
batchrun --quiet --restart --journal million.journal million
RUNS=1 compare "resuming 1,000,000 finished files" 2 "batchrun --resume --journal million.journal million" \
    "checking them" "batchrun million"
