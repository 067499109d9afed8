#!/usr/bin/env bash
# Work that has no target of its own. Each row should be no slower than its peer.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

export RUNS=${RUNS:-1}
small_files
order_lines
input orders.list sh -c "find orders -type f | sort >orders.list"
input broken.jsonl sh -c "sed 's/}\$/,}/' orders.jsonl >broken.jsonl"
for shard in 1 2; do
    batchrun --quiet --shard $shard/2 --report part.json orders
done

for limit in 1 1000; do
    compare "100,000 JSON files, --limit $limit" 1 "batchrun --limit $limit orders" \
        "xargs -P2 jq empty" "xargs -a orders.list -P2 -n5000 jq empty"
done
compare "460,000 records, an outcome each" 1 "batchrun --records orders.jsonl" "jq empty" "jq empty orders.jsonl"
compare "460,000 records, all broken" 1 "sh -c 'batchrun --quiet --records broken.jsonl; [ \$? = 1 ]'" \
    "jq fromjson?" "jq -R fromjson? broken.jsonl"
compare "merging 100,000 outcomes" 1 "batchrun --merge part.shard-1.json part.shard-2.json" \
    "jq -s add" "jq -s '[.[].good] | add | sort_by(.index)' part.shard-1.json part.shard-2.json"
