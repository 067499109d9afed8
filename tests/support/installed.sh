#!/usr/bin/env bash
# Usage: installed.sh TEST_PROGRAM...  Installs the last commit from a clone, with `make install` and
# as a Debian package. Once the clone is gone, each must pass the test programs and build an example.
set -euo pipefail

programs=("$@") work=$(mktemp -d)
export PAGE=${PAGE:-$PWD/README.md}
as_root=()
((EUID == 0)) || as_root=(sudo)

fail() {
    echo "installed.sh: $1" >&2
    exit 1
}

# try PREFIX
try() {
    tests/support/run.sh "$1/bin/batchrun" "${programs[@]}"
    # shellcheck disable=SC2046
    cc tests/examples/limited_map.c -o "$work/example" $(pkg-config --cflags --libs batchrun)
    [[ $("$work/example") == *"at most 2 at once" ]] || fail "the example does not run against $1"
}

trap 'rm -rf "$work"' EXIT
[[ ! -e /usr/bin/batchrun ]] || fail "this test would replace the batchrun package; remove it first"

git clone -q "file://$PWD" "$work/clone"
MAKEFLAGS='' make -s -C "$work/clone" install PREFIX="$work/prefix" LDCONFIG=true >/dev/null
MAKEFLAGS='' make -s -C "$work/clone" deb >/dev/null
mv "$work"/clone/build/batchrun_*.deb "$work/batchrun.deb"
rm -rf "$work/clone"

PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib try "$work/prefix"

for needed in libuv1 libfyaml0 libcurl4; do
    [[ $(dpkg-deb -f "$work/batchrun.deb" Depends) == *"$needed "* ]] || fail "no dependency on $needed"
done
dpkg-deb -x "$work/batchrun.deb" "$work/unpacked"
docs=$work/unpacked/usr/share/doc/batchrun
tests/support/docs_links.sh "$docs"/*.md "$docs"/docs/{,guides/,reference/}*.md
trap 'rm -rf "$work"; "${as_root[@]}" dpkg --purge batchrun >/dev/null' EXIT
"${as_root[@]}" dpkg -i "$work/batchrun.deb" >/dev/null
try /usr
