#!/usr/bin/env bash
# Usage: run.sh BUILD [NAME]  Runs every benchmark script here, or those whose names hold NAME.
# Inputs are made once, in BENCH_DIR. Peers are found on PATH and NODE_PATH; absent ones are skipped.
set -euo pipefail

BENCH_SOURCES=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
export BENCH_SOURCES PATH="$build:$build/tests/bench:$PATH"
mkdir -p "${BENCH_DIR:=$build/bench}"
cd "$BENCH_DIR"

printf '%-36s %9s %8s  %-22s %9s %7s %7s\n' work batchrun memory peer time ratio target
for script in "$BENCH_SOURCES"/*"${2:-}"*.sh; do
    case $script in
    */run.sh | */common.sh) ;;
    *) bash "$script" ;;
    esac
done
