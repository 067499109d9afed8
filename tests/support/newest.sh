#!/usr/bin/env bash
# Usage: newest.sh BUILD  Builds with clang against conda-forge's libraries, in BUILD, and runs the tests.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
    echo "SKIPPED: the newest libraries come through micromamba, which is not installed" >&2
    exit 0
fi
mkdir -p "$1"
libraries=$(realpath "$1")/libraries
if [[ ! -e $libraries.made ]]; then
    micromamba create --quiet --yes --prefix "$libraries" --override-channels --channel conda-forge \
        libcurl libxml2-devel libuv libfyaml pcre2 libarchive isa-l zstd liblzma-devel bzip2 zlib \
        openssl xxhash
    # It would hide the C library's own.
    rm -f "$libraries/include/iconv.h"
    touch "$libraries.made"
fi

export PKG_CONFIG_PATH=$libraries/lib/pkgconfig LD_RUN_PATH=$libraries/lib
for name in libcurl libxml-2.0 libuv libfyaml libarchive; do
    echo "$name $(pkg-config --modversion $name)"
done
"${MAKE:-make}" --no-print-directory -j"$(nproc)" run-tests BUILD="$1" CC=clang \
    CFLAGS='-O1 -Werror'
