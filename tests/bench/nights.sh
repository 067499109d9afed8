#!/usr/bin/env bash
# A second night over a million records that have all been posted, to an nginx of our own.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
servers=()
trap 'kill "${servers[@]}"; rm -f night.journal' EXIT
mkdir -p nginx/www
serve nginx/nginx.pid "$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1)) 200

export RUNS=${RUNS:-1}
input night.csv tables plain 1000000 night.csv
input night.jsonl generate orders 1000000 night.jsonl
for source in night.csv night.jsonl; do
    job="batchrun --records $source --post http://127.0.0.1:$port/post --batch 500 --journal night.journal"
    rm -f night.journal
    $job --quiet
    compare "second night, 1M of ${source#*.}" 0.33 "$job" "only checking them" "batchrun --records $source"
    PREPARE="touch $source" compare "the same, saved again" 0.33 "$job" "only checking them" \
        "batchrun --records $source"
done
