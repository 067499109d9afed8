#!/usr/bin/env bash
# Fails if a folder of lib/ includes from a higher layer or from a folder beside it, or if code
# looks past the settings that it is given.
set -euo pipefail

declare -A layer=([base]=0 [async]=1 [stream]=2 [format]=3 [schema]=4 [http]=4 [config]=5 [mirror]=5 [item]=6
    [journal]=7 [run]=8 [source]=9 [step]=9 [report]=9 [job]=10)

status=0
while IFS=: read -r file _ include; do
    from=${file#lib/} && from=${from%%/*}
    to=${include#*\"} && to=${to%%/*}
    if [[ $from != "$to" ]] && ((layer[$to] >= layer[$from])); then
        echo "$file: $from/ must not include from $to/" >&2
        status=1
    fi
done < <(grep -rnE '^#include "[a-z]+/' lib)

# forbid PATTERN ALLOWED WHY  Only lines that match ALLOWED, as "file:text", may match PATTERN.
forbid() {
    if grep -rE "$1" lib | grep -vE "$2" >&2; then
        echo "$3" >&2
        status=1
    fi
}

# br_job_start() only hands them to the config.
forbid 'br_job_options' '^lib/(config|include)/|^lib/job/job.c:.*br_job_options \*options[,)]' \
    "only lib/config/ may read the job's options"
forbid '\boptions(->|\[)|[(=] ?\*options' '^lib/([^j]|journal)' "only lib/config/ may read the job's options"
forbid '"config/config.h"' '^lib/(config|run|job)/' "sources, steps and reports get only their own settings"
forbid '[&>]br__\w+_step\b|host->route->' '^lib/job/' "a step must not ask what other steps the job has"
exit $status
