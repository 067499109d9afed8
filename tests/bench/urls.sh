#!/usr/bin/env bash
# Requests to an nginx of our own, on loopback.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
http=http://127.0.0.1:$port https=https://127.0.0.1:$((port + 1))
servers=()
trap 'kill "${servers[@]}"; rm -rf downloads' EXIT

# list NAME COUNT URL  Writes NAME.txt for batchrun, and NAME.curl for curl.
list() {
    seq -f "$3?%.0f" "$2" >"$1.txt"
    sed 's/^/url=/' "$1.txt" >"$1.curl"
}

mkdir -p nginx/www downloads
input nginx/www/small sh -c 'head -c 2048 /dev/urandom >nginx/www/small'
input nginx/www/large sh -c 'head -c 512M /dev/urandom >nginx/www/large'
serve nginx/nginx.pid "$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1)) 200
list http 50000 "$http/small"
list https 50000 "$https/small"
seq 0 19999 | awk -v port="$port" '{ print "http://127.0.0." 1 + $1 % 200 ":" port "/small?" $1 }' >hosts.txt
sed 's/^/url=/' hosts.txt >hosts.curl
list few 10000 "$http/small"

trust="--cacert nginx/cert.pem"
curl="curl --fail --no-progress-meter $trust"
compare "50,000 GETs of 2 KB" 1.5 "batchrun --limit 32 --from http.txt" \
    "curl --parallel" "$curl --parallel --parallel-max 32 --config http.curl"
if node -e 'require("undici")' 2>/dev/null; then
    compare "50,000 GETs of 2 KB" 1.2 "batchrun --limit 32 --from http.txt" \
        "undici" "node $BENCH_SOURCES/urls_undici.js http.txt 32"
    input posts.jsonl generate orders 50000 posts.jsonl
    compare "50,000 records posted" 1.5 \
        "batchrun --limit 32 --restart --records posts.jsonl --post $http/post" \
        "undici" "node $BENCH_SOURCES/post_undici.js posts.jsonl $http/post 32"
else
    printf '%-36s skipped: undici is not installed\n' "50,000 GETs of 2 KB" "50,000 records posted"
fi
export RUNS=${RUNS:-1}
compare "20,000 GETs from 200 hosts in turn" 1 "batchrun --limit 32 --from hosts.txt" \
    "curl --parallel" "$curl --parallel --parallel-max 32 --config hosts.curl"
compare "10,000 GETs, --limit 1" 1 "batchrun --limit 1 --from few.txt" "curl" "$curl --config few.curl"
compare "10,000 GETs, --limit 1000" 1 "batchrun --limit 1000 --from few.txt" \
    "curl, 300 at most" "$curl --parallel --parallel-max 300 --config few.curl"
compare "50,000 GETs of 2 KB, HTTPS" 1 "batchrun --limit 32 $trust --from https.txt" \
    "curl --parallel" "$curl --parallel --parallel-max 32 --config https.curl"

# batchrun has the file on the disk before it calls it saved, so curl must do the same. The folder
# is emptied first, since a file that is there already would not be fetched.
for url in "$http" "$https"; do
    PREPARE="sh -c 'rm -r downloads; mkdir downloads; sync'" \
        compare "512 MiB download, ${url%%:*}" 1 "batchrun $trust --save downloads $url/large" \
        "curl -o, sync" "sh -c '$curl -o downloads/large $url/large && sync downloads/large'"
done

# Eight full slots get through 400 x 50 ms and 2 s in 2.75 s.
if command -v node >/dev/null; then
    serve slow.txt node "$BENCH_SOURCES/urls_slow.js" slow.txt
    compare "400 x 50 ms beside one of 2 s" 0.95 "batchrun --limit 8 --from slow.txt" \
        "the least possible" "sleep 2.75"
else
    printf '%-36s skipped: node is not installed\n' "400 x 50 ms beside one of 2 s"
fi
