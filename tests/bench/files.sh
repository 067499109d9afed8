#!/usr/bin/env bash
# Many small files.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

small_files
input tree generate tree 100000 tree
input nine generate folder 9 nine
input SHA256SUMS sh -c 'find orders -type f | sort | xargs sha256sum >SHA256SUMS'
input zipped generate folder 20000 zipped
input orders.zip zip -qr orders.zip zipped
list_files tree

compare "100,000 JSON files, one folder" 3 "batchrun --limit 4 orders" \
    "xargs -P2 jq empty" "xargs -a orders.list -P2 -n5000 jq empty"
compare "100,000 JSON files, deep tree" 3 "batchrun --limit 4 tree" \
    "xargs -P2 jq empty" "xargs -a tree.list -P2 -n5000 jq empty"
RUNS=40 compare "9 JSON files" 2 "batchrun nine" "jq empty" "jq empty $(echo nine/*)"
compare "A zip of 20,000 JSON files" 1 "batchrun orders.zip" "unzip -t" "unzip -qqt orders.zip"
compare "100,000 files against SHA256SUMS" 2.5 "batchrun --limit 4 --checksums SHA256SUMS" \
    "sha256sum -c" "sha256sum --quiet -c SHA256SUMS"
