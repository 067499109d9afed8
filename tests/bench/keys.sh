#!/usr/bin/env bash
# Whether a column is unique, for whole files and for records.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

input plain.csv tables plain 2000000 plain.csv

compare "2 million CSV rows, --key" 1.5 "batchrun --key id plain.csv" \
    "DuckDB" "duckdb -c \"select id from 'plain.csv' group by id having count(*) > 1\""
measure "The same as --records" "batchrun --records --key id plain.csv"
