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
mkdir -p nginx
rm -f nginx/nginx.pid
"$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1)) &
server=$!
trap 'kill $server' EXIT
until [[ -e nginx/nginx.pid ]]; do
    kill -0 $server
    sleep 0.05
done

input bulk.jsonl generate orders 400000 bulk.jsonl
cp "$BENCH_SOURCES/schema_order.json" .
echo '{"_id": "{id}", "state": "{status}", "email": "{/customer/email}", "lines": "{items}"}' >bulk-body.json
echo '{"docs": "{records}"}' >bulk-batch.json
url=http://127.0.0.1:$port/post
export RUNS=${RUNS:-1}
compare "$work" 3 \
    "batchrun --restart --records bulk.jsonl --schema schema_order.json --body @bulk-body.json --batch 500 --batch-as @bulk-batch.json --expect /ok=true --post $url --report bulk-report.json" \
    "Node with Ajv, undici" "node $BENCH_SOURCES/bulk_undici.js schema_order.json bulk.jsonl $url"
