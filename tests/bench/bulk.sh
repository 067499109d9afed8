#!/usr/bin/env bash
# An import into a bulk API, which an nginx of our own plays on loopback.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

work="400,000 records posted in batches"
if ! node -e 'require("undici"); require("ajv/dist/2020")' 2>/dev/null; then
    printf '%-36s skipped: undici or Ajv is not installed\n' "$work"
    exit
fi

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
servers=()
trap 'kill "${servers[@]}"; rm -f bulk.journal' EXIT
mkdir -p nginx/www
serve nginx/nginx.pid "$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1))

input bulk.jsonl generate orders 400000 bulk.jsonl
cp "$BENCH_SOURCES/schema_order.json" .
echo '{"_id": "{id}", "state": "{status}", "email": "{/customer/email}", "lines": "{items}"}' >bulk-body.json
echo '{"docs": "{records}"}' >bulk-batch.json
server=http://127.0.0.1:$port
import="batchrun --restart --journal bulk.journal --records bulk.jsonl --schema schema_order.json"
import+=" --body @bulk-body.json --batch 500 --batch-as @bulk-batch.json"
peer="node $BENCH_SOURCES/bulk_undici.js schema_order.json bulk.jsonl $server/post"
export RUNS=${RUNS:-1}
PREPARE="rm -f bulk.journal" compare "$work" 3 "$import --expect /ok=true --post $server/post" \
    "Node with Ajv, undici" "$peer"
compare "The same, over a full journal" 3 "$import --expect /ok=true --post $server/post" \
    "Node with Ajv, undici" "$peer"

jq -nc '{results: [range(500) | {ref: ., error: null}]}' >nginx/www/results
PREPARE="rm -f bulk.journal" compare "The same, with each result kept" 1 \
    "$import --post $server/results --each /results --expect !/error --pick ref=/ref --results-to imported.csv" \
    "Node, which keeps none" "$peer"
