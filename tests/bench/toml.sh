#!/usr/bin/env bash
# One large TOML file, shaped like a lock file.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

write_packages() {
    awk -v count="$1" 'BEGIN {
        for (i = 0; i < count; i++) {
            printf "[[package]]\nname = \"package-%d\"\nversion = \"%d.%d.0\"\n", i, i % 7, i % 31
            printf "released = 2026-%02d-%02dT07:32:00Z\nsize = %d\n", i % 12 + 1, i % 28 + 1, i * 37
            printf "optional = %s # set by hand\n", i % 2 ? "true" : "false"
            printf "source = { path = \"vendor/%d\", weight = %d.5 }\n", i, i % 100
            printf "dependencies = [\n  \"package-%d\",\n  \"package-%d\",\n]\n\n", i / 2, i / 3
            printf "[checksums.package-%d]\nsha1 = \"%040d\"\n\n", i, i
        }
    }' >"$2"
}

input packages.toml write_packages 40000 packages.toml

RUNS=1 compare "TOML, $(($(stat -c %s packages.toml) / 1000000)) MB" 10 "batchrun packages.toml" \
    "tomllib" "python3 -c 'import tomllib; tomllib.load(open(\"packages.toml\", \"rb\"))'"
