#!/usr/bin/env bash
# A million items and ten million. The outputs take up to 5 GB.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

input nine generate folder 9 nine
for millions in 1 10; do
    seq -f '{"id":%.0f}' ${millions}000000 >ids.jsonl
    seq ${millions}000000 | sed 's,.*\(.\)$,nine/order-000000\1.json,; s/9.json/0.json/' >ids.list
    measure "$millions million listed files" "batchrun --from ids.list"
    measure "$millions million records" "batchrun --records ids.jsonl"
    measure "The same with a journal" "batchrun --records ids.jsonl --restart --journal ids.journal"
done
rm ids.* batchrun-report.json
