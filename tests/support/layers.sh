#!/usr/bin/env bash
# Fails if a folder of lib/ includes from a higher layer, or from a folder beside it.
set -euo pipefail

declare -A layer=([base]=0 [async]=1 [stream]=2 [format]=3 [schema]=4 [http]=4
    [item]=5 [source]=6 [step]=6 [report]=6 [job]=7)

status=0
while IFS=: read -r file _ include; do
    from=${file#lib/} && from=${from%%/*}
    to=${include#*\"} && to=${to%%/*}
    if [[ $from != "$to" ]] && ((layer[$to] >= layer[$from])); then
        echo "$file: $from/ must not include from $to/" >&2
        status=1
    fi
done < <(grep -rnE '^#include "[a-z]+/' lib)
exit $status
