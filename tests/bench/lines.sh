#!/usr/bin/env bash
# One large JSON Lines file, plain and packed.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

order_lines
input strings.jsonl generate strings 52000 strings.jsonl
input numbers.jsonl generate numbers 78000 numbers.jsonl
input orders.jsonl.gz gzip --keep orders.jsonl

for shape in orders strings numbers; do
    compare "JSON Lines, $(($(stat -c %s $shape.jsonl) / 1000000)) MB of $shape" 2 "batchrun $shape.jsonl" \
        "DuckDB" "duckdb -c \"select count(*) from read_ndjson_objects('$shape.jsonl')\""
done
compare "JSON Lines of orders, gzip" 1 "batchrun orders.jsonl.gz" "gzip -t" "gzip -t orders.jsonl.gz"
