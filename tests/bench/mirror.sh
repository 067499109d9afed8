#!/usr/bin/env bash
# A mirror of an nginx of our own, on loopback: its first night, and a night with no changes.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
servers=()
trap 'kill "${servers[@]}"; rm -rf mirror-ours mirror-wget' EXIT

make_tree() {
    mkdir -p nginx/www/tree
    head -c 60000000 /dev/urandom | split -b 20000 -a 4 -d - nginx/www/tree/file-
    touch -d '1 hour ago' nginx/www/tree/*
}

input nginx/www/tree make_tree
serve nginx/nginx.pid "$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1))
seq -f "http://127.0.0.1:$port/tree/file-%04.0f" 0 2999 >tree.txt

ours="batchrun --from tree.txt --save mirror-ours"
wget="wget --quiet --input-file tree.txt --directory-prefix mirror-wget"

# wget syncs nothing, so what it has left unwritten must not fall to the next run.
PREPARE="sh -c 'rm -rf mirror-ours mirror-wget; sync'" \
    compare "3,000 downloads of 20 KB" 2 "$ours" "wget -i" "$wget"
compare "3,000 downloads, all unchanged" 3 "$ours" "wget -N" "$wget --timestamping"
