#!/usr/bin/env bash
# The user's own code: a worker, batches, a C step and br_fetch().
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

cpus=$(nproc)
input some generate folder 20000 some
list_files some
small_files
order_lines

# A version manager's wrapper would be timed once for each worker, and -E ignores settings such as
# PYTHONUNBUFFERED.
if python=$(python3 -c 'import sys; print(sys.executable)' 2>/dev/null); then
    script=$BENCH_SOURCES/workers.py
    compare "A Python worker, 20,000 files" 1 "batchrun some --worker -- $python -E $script worker" \
        "multiprocessing.Pool" "$python -E $script pool some $cpus"
else
    printf '%-36s skipped: python3 is not installed\n' "A Python worker, 20,000 files"
fi

compare "--batch 100, 100,000 files" 1 "batchrun --from orders.list --batch 100 -- cksum" \
    "xargs -P -n100" "xargs -a orders.list -P$cpus -n100 cksum"

compare "An empty C step, 460,000 records" - "own_code step orders.jsonl" \
    "no step" "own_code no-step orders.jsonl"
jq -rs 'def median(i): [.[].results[i].times[]] | sort | .[length / 2 | floor];
        "  which adds \((median(0) - median(1)) / 460000 * 1e9 | round) ns an item; the most is 1000"' \
    turn-[123].json

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
port=${BENCH_PORT:-18480}
mkdir -p nginx/www
input nginx/www/small sh -c 'head -c 2048 /dev/urandom >nginx/www/small'
servers=()
trap 'kill "${servers[@]}"' EXIT
serve nginx/nginx.pid "$BENCH_SOURCES/../support/nginx.sh" nginx "$port" $((port + 1))
url=http://127.0.0.1:$port/small
seq -f "$url?%.0f" 50000 >fetches.txt
compare "50,000 calls of br_fetch()" 0.77 "own_code fetch $url" \
    "the command" "batchrun --limit 32 --from fetches.txt"
