#!/usr/bin/env bash
# Work that has no target of its own. A row that has a peer should be no slower than it.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

mix() {
    generate folder 20000 mixed
    for number in 0 1 2; do ln orders.jsonl mixed/order-00$number.jsonl; done
}

# linked_xml COUNT  Each element has an ID, and refers to one that may come later.
linked_xml() {
    awk -v count="$1" 'BEGIN {
        print "<nodes>"
        for (i = 0; i < count; i++) printf "<node id=\"n%d\" to=\"n%d\"/>\n", i, (i * 7 + 13) % count
        print "</nodes>"
    }' >"linked-$1.xml"
}

# named_xml COUNT  No two elements have the same name.
named_xml() { { echo '<a>' && seq -f '<name%.0f/>' "$1" && echo '</a>'; } >"named-$1.xml"; }

long_string() { { printf '["' && head -c 400M /dev/zero | tr '\0' a && echo '"]'; } | gzip -1 >string.json.gz; }

export RUNS=${RUNS:-1}
small_files
order_lines
input plain.csv tables plain 2000000 plain.csv
input mixed mix
cp "$BENCH_SOURCES/../../fixtures/formats/row.schema.json" .
input broken.jsonl sh -c "sed 's/}\$/,}/' orders.jsonl >broken.jsonl"
for shard in 1 2; do
    batchrun --quiet --shard $shard/2 --report part.json orders
done

for limit in 1 1000; do
    compare "100,000 JSON files, --limit $limit" 1 "batchrun --limit $limit orders" \
        "xargs -P2 jq empty" "xargs -a orders.list -P2 -n5000 jq empty"
done
compare "3 huge files among 20,000 small" 1 "batchrun mixed" "one kind after another" \
    "sh -c 'batchrun mixed --include \"*.json\" && batchrun mixed --include \"*.jsonl\"'"
compare "460,000 records, an outcome each" 1 "batchrun --records orders.jsonl" "jq empty" "jq empty orders.jsonl"
compare "2,000,000 CSV records, a schema" 1 "batchrun --records plain.csv --schema row.schema.json" \
    "qsv validate" "qsv validate plain.csv row.schema.json"
compare "460,000 records, all broken" 1 "sh -c 'batchrun --quiet --records broken.jsonl; [ \$? = 1 ]'" \
    "jq fromjson?" "jq -R fromjson? broken.jsonl"
compare "merging 100,000 outcomes" 1 "batchrun --merge part.shard-1.json part.shard-2.json" \
    "jq -s add" "jq -s '[.[].good] | add | sort_by(.index)' part.shard-1.json part.shard-2.json"

cp "$BENCH_SOURCES/linked.xsd" .
for count in 100000 1000000; do
    input linked-$count.xml linked_xml $count
    measure "XML with $count IDs" "batchrun linked-$count.xml --schema linked.xsd"
done
input named-240000.xml named_xml 240000
input named-1000000.xml named_xml 1000000
input string.json.gz long_string
measure "XML with 240,000 different names" "batchrun named-240000.xml"
measure "With a million, which is refused" "sh -c 'batchrun --quiet named-1000000.xml; [ \$? = 1 ]'"
measure "One string of 400 MiB in a .json.gz" "batchrun string.json.gz"

input inbox generate folder 20000 inbox
PREPARE="sh -c 'rmdir inbox && mv sorted inbox && mkdir sorted'" \
    compare "20,000 files checked and moved" 1 "batchrun inbox --move-good sorted" \
    "jq empty, then mv" "sh -c 'jq empty inbox/* && mv inbox/* sorted'"
rm -rf inbox inbox.made sorted
