#!/usr/bin/env bash
# A second night over a million records that have all been posted, and a journal's
# hundredth night. They post to an nginx of our own.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
servers=()
trap 'kill "${servers[@]}"; rm -f night.journal hundred.journal day-*.jsonl' EXIT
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

# Each night brings a file of new rows. The peer is a journal that got as many in one night.
post=(batchrun --records --post "http://127.0.0.1:$port/post" --batch 500 --repeats skip --quiet)
rm -f night.journal hundred.journal
for night in {1..100}; do
    seq -f '{"id": %.0f}' $((night * 5000)) $((night * 5000 + 4999)) >"day-$night.jsonl"
    "${post[@]}" "day-$night.jsonl" --journal hundred.journal
done
cat day-*.jsonl | "${post[@]}" - --format jsonl --journal night.journal
compare "hundredth night, 500,000 sent" 1 "${post[*]} day-100.jsonl --journal hundred.journal" \
    "all sent in one night" "${post[*]} day-100.jsonl --journal night.journal"
