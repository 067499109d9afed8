#!/usr/bin/env bash
# Usage: demo.sh BATCHRUN  Checks the demo inbox, in which some files are broken on purpose.
set -u

command=("$1" --limit 4 fixtures/inbox --report "$(dirname "$1")/demo-report.json")

# show ARGUMENT...  Prints the command, and runs it with the arguments added.
show() {
    printf '\n$ %s%s\n' "${command[*]}" "${1:+ $1 ${2@Q}}"
    "${command[@]}" "$@"
    (($? == 1))
}

show && show --schema 'order-*=fixtures/order.schema.json' &&
    printf '\nBoth runs exited with 1, because the inbox holds broken files on purpose.\n'
