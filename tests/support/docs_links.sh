#!/usr/bin/env bash
# Usage: docs_links.sh PAGE...  Fails if a relative link leads to no file, or to no heading in it.
set -u

# Prints a page with its code blocks blanked, so that the line numbers stay.
prose() { awk '/^ *```/ { in_code = !in_code } { print in_code ? "" : $0 }' "$1"; }

# Prints the anchor of each heading, as GitHub and GitLab make it.
anchors() { prose "$1" | sed -En '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p; }'; }

status=0
declare -A anchors_of
for page in "$@"; do
    folder=$(dirname "$page")
    while IFS=: read -r line link; do
        path=${link%%#*} target=$page
        [[ -z $path ]] || target=$folder/$path
        if [[ ! -e $target ]]; then
            echo "$page:$line: no file $path" >&2
            status=1
        elif [[ $link == *#* ]]; then
            : "${anchors_of[$target]:=$(anchors "$target")}"
            if [[ $'\n'${anchors_of[$target]}$'\n' != *$'\n'"${link#*#}"$'\n'* ]]; then
                echo "$page:$line: no heading for $link" >&2
                status=1
            fi
        fi
    done < <(prose "$page" | grep -noP '\]\(\K(?![a-z]+:)[^)]+')
done
exit $status
