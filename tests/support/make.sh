#!/usr/bin/env bash
# Usage: make.sh ARGUMENT...  Runs make on the build under test, from anywhere.
# The loader's cache is left alone.
set -euo pipefail
cd "$(dirname "$0")/../.."
MAKEFLAGS='' exec make -s BUILD="$(realpath --relative-base=. "$(dirname "$BATCHRUN")")" \
    LDCONFIG=true "$@" >/dev/null
