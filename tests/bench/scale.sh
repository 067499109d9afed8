#!/usr/bin/env bash
# A million items and ten million. The files take 9 GB, and the outputs up to 5 GB.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

export RUNS=${RUNS:-1}
input million generate tree 1000000 million
input flat generate folder 1000000 flat
input nine generate folder 9 nine
compare "1,000,000 files in one folder" 1 "batchrun flat" "in a tree" "batchrun million"
batchrun --quiet --restart --journal million.journal million
compare "resuming 1,000,000 finished files" 2 "batchrun --resume --journal million.journal million" \
    "checking them" "batchrun million"

for millions in 1 10; do
    seq -f '{"id":%.0f}' ${millions}000000 >ids.jsonl
    seq ${millions}000000 | sed 's,.*\(.\)$,nine/order-000000\1.json,; s/9.json/0.json/' >ids.list
    measure "$millions million listed files" "batchrun --from ids.list"
    measure "$millions million records" "batchrun --records ids.jsonl"
    measure "The same with a journal" "batchrun --records ids.jsonl --restart --journal ids.journal"
done
rm ids.* batchrun-report.json
