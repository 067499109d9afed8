#!/usr/bin/env bash
# Reading from the disk. It empties the whole machine's page cache, so it needs root and COLD=1.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

work="100,000 JSON files, cold cache"
if [[ ! ${COLD:-} || ! -w /proc/sys/vm/drop_caches ]]; then
    printf '%-36s skipped: it needs root and COLD=1\n' "$work"
    exit
fi
small_files
export RUNS=1 PREPARE="sh -c 'sync; echo 3 >/proc/sys/vm/drop_caches'"
compare "$work" 2 "batchrun orders" "xargs -P4 jq empty" "xargs -a orders.list -P4 -n5000 jq empty"
