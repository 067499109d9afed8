#!/usr/bin/env bash
# Usage: run.sh BUILD COMMIT TEST_PROGRAM...  Builds COMMIT below BUILD, and runs the test programs
# with its command in $RELEASED and its manual in $RELEASED_DOCS.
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

# The old pages, samples and script, but today's make targets and library.
docs=$old-docs
rm -rf "$docs"
mkdir "$docs"
git archive "$commit" README.md docs fixtures tests/examples 'tests/support/docs*.sh' |
    tar -x -C "$docs"
cp Makefile "$docs"
printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$PWD/tests/support/make.sh" >"$docs/tests/support/make.sh"
chmod +x "$docs/tests/support/make.sh"

RELEASED=$old/build/batchrun RELEASED_DOCS=$docs tests/support/run.sh "$build/batchrun" "${@:3}"
