#!/usr/bin/env bash
# Usage: demo.sh BATCHRUN  Checks the demo inbox, in which some files are broken on purpose.
set -u

command=("$1" --limit 4 fixtures/inbox --report "$(dirname "$1")/demo-report.json")
echo "\$ ${command[*]}"
"${command[@]}"
status=$?
echo "batchrun exited with $status. The broken files are there on purpose, so 1 is right."
((status == 1))
