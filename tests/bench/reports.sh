#!/usr/bin/env bash
# What each form of report costs. The target allows twice the time of the run with the default one.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

small_files
for form in jsonl csv xml prom html; do
    compare "100,000 JSON files, report.$form" 0.5 "batchrun --limit 4 orders --report report.$form" \
        "the JSON report" "batchrun --limit 4 orders"
    rm "report.$form"
done
