#!/usr/bin/env bash
# Usage: run.sh BATCHRUN TEST_PROGRAM...  Runs the test programs side by side, prints the output
# of each in one piece, and ends with the totals. TEST_JOBS sets how many run at once.
set -uo pipefail

BATCHRUN=$(realpath "$1")
FIXTURES=$(realpath fixtures)
export BATCHRUN FIXTURES
export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export TSAN_OPTIONS=exitcode=99:halt_on_error=1:atexit_sleep_ms=0:allocator_may_return_null=1
shift

# The sanitizers of GCC 12 crash at start where the kernel randomises addresses widely.
export LAUNCHER=
if [[ $BATCHRUN == */[at]san/* ]] && setarch -R true 2>/dev/null; then
    LAUNCHER='setarch -R'
fi

# These start first, so that the run does not end with one of them working alone.
SLOWEST='/(fault|crash|command|delivery|limits|resume)[a-z_]*_test$'

RESULTS=$(mktemp -d)
export RESULTS
trap 'rm -rf "$RESULTS"' EXIT

# Adds "NAME CHECKS FAILURES ERRORS" to the counts. A program that fails without saying which of
# its tests did counts as one error.
run_program() {
    local name=${1#*/tests/} log=$RESULTS/$$.log status checks failures errors
    local totals='^[0-9]+%: Checks: ([0-9]+), Failures: ([0-9]+), Errors: ([0-9]+)$'
    $LAUNCHER "$1" </dev/null >"$log" 2>&1
    status=$?
    read -r checks failures errors < <(sed -En "s/$totals/\1 \2 \3/p" "$log" | tail -n 1)
    if ((status != 0 && failures + errors == 0)); then
        echo "$name ended with status $status" >>"$log"
        ((checks += 1, errors = 1))
    fi
    {
        flock 9
        echo "$name $((checks)) $((failures)) $((errors))" >&9
        echo "$name: $((checks - failures - errors)) of $((checks)) passed in $SECONDS s"
        grep -aEv "$totals|^Running suite" "$log"
        grep -aE '^[^:]+:[0-9]+:[FES]:|^SUMMARY: ' "$log" | cut -c 1-400 >>"$RESULTS/failures"
    } 9>>"$RESULTS/counts"
    return 0
}
export -f run_program

if (($# == 0)); then
    echo "FAILED: no test program was chosen" >&2
    exit 1
fi

# Tests spend much of their time waiting, so more run at once than there are cores. They start
# through xargs, since the background jobs of a shell ignore SIGINT.
# shellcheck disable=SC2016
{
    printf '%s\n' "$@" | grep -E "$SLOWEST"
    printf '%s\n' "$@" | grep -Ev "$SLOWEST"
} | xargs -d '\n' -n 1 -P "${TEST_JOBS:-$((3 * $(nproc)))}" bash -c 'run_program "$1"' run.sh

# Often only the end of a long log is kept.
head -n 10 "$RESULTS/failures"
awk -v programs=$# '
    { checks += $(NF - 2); failures += $(NF - 1); errors += $NF }
    $(NF - 1) + $NF > 0 { print "FAILED: " $1 }
    END {
        checks += programs - NR
        errors += programs - NR
        printf "%d%%: Checks: %d, Failures: %d, Errors: %d\n",
            checks ? 100 * (checks - failures - errors) / checks : 0, checks, failures, errors
        exit failures + errors > 0
    }' "$RESULTS/counts"
