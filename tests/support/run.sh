#!/usr/bin/env bash
# Usage: run.sh BATCHRUN TEST_PROGRAM...  Runs every test program, and fails if any did.
set -uo pipefail

BATCHRUN=$(realpath "$1")
FIXTURES=$(realpath fixtures)
export BATCHRUN FIXTURES
export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export TSAN_OPTIONS=exitcode=99:halt_on_error=1:atexit_sleep_ms=0:allocator_may_return_null=1
shift

# The sanitizers of GCC 12 crash at start where the kernel randomises addresses widely.
launcher=()
if [[ $BATCHRUN == */[at]san/* ]] && setarch -R true 2>/dev/null; then
    launcher=(setarch -R)
fi

failed=()
for program in "$@"; do
    "${launcher[@]}" "$program" </dev/null || failed+=("$program")
done
if ((${#failed[@]} || $# == 0)); then
    echo "FAILED: ${failed[*]:-no test program was chosen}" >&2
    exit 1
fi
