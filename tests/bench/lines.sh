#!/usr/bin/env bash
# One large JSON Lines file, plain and packed, and the same records as one JSON array.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

as_array() { sed '1s/^/[/; $!s/$/,/; $s/$/]/' "$1" >"$2"; }

order_lines
input strings.jsonl generate strings 52000 strings.jsonl
input numbers.jsonl generate numbers 78000 numbers.jsonl
input orders.jsonl.gz gzip --keep orders.jsonl
input orders.jsonl.zst zstd --quiet orders.jsonl
input array.json as_array orders.jsonl array.json

for shape in orders strings numbers; do
    compare "JSON Lines, $(($(stat -c %s $shape.jsonl) / 1000000)) MB of $shape" 3 "batchrun $shape.jsonl" \
        "DuckDB" "duckdb -c \"select count(*) from read_ndjson_objects('$shape.jsonl')\""
done
compare "JSON Lines of orders, gzip" 1 "batchrun orders.jsonl.gz" "gzip -t" "gzip -t orders.jsonl.gz"
compare "JSON Lines of orders, gzip" 3 "batchrun orders.jsonl.gz" \
    "DuckDB" "duckdb -c \"select count(*) from read_ndjson_objects('orders.jsonl.gz')\""
compare "JSON Lines of orders, zstd" 1 "batchrun orders.jsonl.zst" "zstd -t" "zstd -t orders.jsonl.zst"
RUNS=1 compare "One JSON array of those orders" 1 "batchrun array.json" \
    "DuckDB" "duckdb -c \"select count(*) from read_json_objects('array.json', format='array')\""
