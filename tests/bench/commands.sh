#!/usr/bin/env bash
# A command for each item.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

seq 5000 >words.list
ours="batchrun --limit 4 --from words.list -- /bin/true"
compare "5,000 runs of /bin/true" 1.1 "$ours" "xargs -P4 -n1" "xargs -a words.list -P4 -n1 /bin/true"
RUNS=1 compare "5,000 runs of /bin/true" 2.5 "$ours" rush "rush -j 4 -i words.list '/bin/true {}'"

# The first 5,000 items succeed and the next one ends both runs, so the rest of the list only weighs.
input million.list sh -c '(yes /bin/true | head -n 5000; echo /bin/false; seq 995000) >million.list'
printf '%s\n' '#!/bin/sh' 'batchrun --limit 4 --fail-fast --from million.list -- {}; [ $? = 1 ]' >first-5000.sh
head -n 5000 million.list >short.list
compare "the same, from a list of a million" 1 "sh first-5000.sh" "from a list of 5,000" \
    "batchrun --limit 4 --from short.list -- {}"
