#!/usr/bin/env bash
# Usage: run.sh BUILD COMMIT  Builds COMMIT below BUILD, and runs the upgrade test against it.
set -euo pipefail

build=$1 commit=$2
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
    echo "SKIPPED: the upgrade test needs commit $commit, which this copy's history lacks" >&2
    exit 0
fi
old=$(realpath "$build")/released-$commit
if [[ ! -x $old/build/batchrun ]]; then
    mkdir -p "$old"
    git archive "$commit" | tar -x -C "$old"
    MAKEFLAGS='' "${MAKE:-make}" -s -C "$old" -j"$(nproc)" CFLAGS=-O0 build/batchrun >/dev/null
fi
RELEASED=$old/build/batchrun tests/support/run.sh "$build/batchrun" "$build/tests/upgrade/upgrade_test"
