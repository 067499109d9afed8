#!/usr/bin/env bash
# Usage: run.sh BUILD [TARGET...]  Builds the fuzz targets in BUILD/fuzz, and runs each for
# $SECONDS_EACH seconds. Fails if any finds a fault.
set -euo pipefail

mkdir -p "$1/fuzz"
build=$1/fuzz
out=$(realpath "$build")
shift
targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(basename -s _fuzz.c tests/fuzz/*_fuzz.c)

flags=(-O1 -g '-fsanitize=fuzzer-no-link,address,undefined' -fno-sanitize-recover=all)
read -ra libraries < <(pkg-config --libs libuv libcurl libfyaml libxml-2.0 libpcre2-8 liblzma libzstd \
    libcrypto libxxhash)

build_target() {
    local parts=("$build"/objects/tests/fuzz/{"$1_fuzz",fuzz}.o "$build/libbatchrun.a")
    "${MAKE:-make}" -s -j"$(nproc)" BUILD="$build" CC=clang CFLAGS="${flags[*]}" "${parts[@]}"
    clang "${flags[@]}" -fsanitize=fuzzer -o "$out/$1" "${parts[@]}" -Wl,--as-needed "${libraries[@]}"
}

# See tests/support/run.sh for why a sanitized program is started through setarch.
launcher=()
setarch -R true 2>/dev/null && launcher=(setarch -R)

run_target() {
    env -C "$work" "${launcher[@]}" "$out/$1" -max_total_time="${SECONDS_EACH:-300}" -max_len=4096 \
        -timeout=20 -dict="$out/corpus/words" -artifact_prefix="$out/$1-" -print_final_stats=1 \
        "$out/corpus/$1" >"$out/$1.log" 2>&1
}

# In memory where possible, because some targets sync a file for each input.
work=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$work"' EXIT
tests/fuzz/seeds.sh "$out/corpus"
status=0
for target in "${targets[@]}"; do
    build_target "$target"
    if run_target "$target"; then
        echo "$target: $(grep '^Done' "$out/$target.log")"
    else
        tail -n 60 "$out/$target.log"
        status=1
    fi
done
exit "$status"
