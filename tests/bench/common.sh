# shellcheck shell=bash
# What the benchmark scripts share. They run in the folder that holds the inputs.
set -euo pipefail

# input PATH COMMAND...  Runs COMMAND, which makes PATH, unless that has been done.
input() {
    [[ -e $1.made ]] && return
    rm -rf "$1"
    "${@:2}"
    sync
    touch "$1.made"
}

# serve READY_FILE COMMAND...  Starts a server, adds it to `servers`, and waits for READY_FILE.
serve() {
    rm -f "$1"
    "${@:2}" &
    servers+=($!)
    until [[ -e $1 ]]; do
        kill -0 $!
        sleep 0.05
    done
}

list_files() { input "$1.list" sh -c "find $1 -type f | sort >$1.list"; }
small_files() { input orders generate folder 100000 orders && list_files orders; }
order_lines() { input orders.jsonl generate orders 460000 orders.jsonl; }

# Runs a command line once, and leaves its seconds and its peak KiB in usage.txt.
run_once() {
    eval "env time -f '%e %M' -o usage.txt $1" >/dev/null 2>errors.txt || { cat errors.txt && return 1; }
}

# measure WORK COMMAND  Prints the time and memory of the median of three runs.
measure() {
    for _ in 1 2 3; do
        run_once "$2" >&2
        cat usage.txt
    done | LC_ALL=C sort -n | sed -n 2p |
        LC_ALL=C awk -v work="$1" '{ printf "%-36s %6.0f ms %4d MiB\n", work, $1 * 1000, $2 / 1024 }'
}

# compare WORK TARGET OURS PEER_NAME PEER  Prints one row: median wall times and their ratio.
# The commands run without a shell, and must succeed. The two take turns, so that drift in the
# machine's speed meets both alike. $PREPARE, if set, runs before each.
compare() {
    local work=$1 target=$2 ours=$3 peer_name=$4 peer=$5 turn
    if ! command -v "${peer%% *}" >/dev/null; then
        printf '%-36s skipped: %s is not installed\n' "$work" "${peer%% *}"
        return
    fi
    run_once "$ours"
    for turn in 1 2 3; do
        hyperfine -N --style none --warmup 1 --runs "${RUNS:-3}" --export-json "turn-$turn.json" \
            ${PREPARE:+--prepare "$PREPARE"} "$ours" "$peer" 2>errors.txt || { cat errors.txt && return 1; }
    done
    # The first run may have met another state than the timed ones, so memory is taken now.
    eval "${PREPARE:-}"
    run_once "$ours"
    jq -rs 'def median(i): [.[].results[i].times[]] | sort | .[length / 2 | floor];
            "\(median(0) * 1000) \(median(1) * 1000) \(median(1) / median(0))"' turn-[123].json | {
        read -r our_ms peer_ms ratio
        LC_ALL=C printf '%-36s %6.1f ms %4d MiB  %-22s %6.1f ms %6.2fx %6sx\n' "$work" "$our_ms" \
            $(($(cut -d' ' -f2 usage.txt) / 1024)) "$peer_name" "$peer_ms" "$ratio" "$target"
    }
}
