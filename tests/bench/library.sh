#!/usr/bin/env bash
# The library: jobs with an outcome callback beside the command, and the runtime beside Node's.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

small_files
input nine generate folder 9 nine
input posts.jsonl generate orders 50000 posts.jsonl
cp "$BENCH_SOURCES/library.js" .

RUNS=20 compare "Library: 9 files" 1 "library files nine" "the command" "batchrun nine"
RUNS=1 compare "Library: 100,000 files" 1 "library files orders" "the command" "batchrun orders"
compare "Library: 50,000 records" 1 "library records posts.jsonl" \
    "the command" "batchrun --records posts.jsonl"

beside_node() { RUNS=1 compare "Library: $1" 1 "library $2" Node "node library.js $2"; }
beside_node "1,000,000 chained promises" "chain 1000000"
beside_node "a map of 1,000,000" "map 1000000"
beside_node "200,000 sleeps" "sleeps 200000"
beside_node "100,000 calls on threads" "calls 100000"
