#!/usr/bin/env bash
# Files, JSON Lines and CSV rows against a JSON Schema, and the cost of starting with a large one.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

# The program itself: the launcher that npm puts on PATH would add the start-up of Node.
sourcemeta() {
    local package
    if package=$(node -p 'require.resolve("@sourcemeta/jsonschema")' 2>/dev/null); then
        realpath -m "$package/../../build/github-releases/jsonschema-linux-$(uname -m | sed s/aarch64/arm64/)"
    else
        echo sourcemeta-jsonschema # another program of its name comes with Python
    fi
}

small_files
order_lines
input plain.csv tables plain 2000000 plain.csv
cp "$BENCH_SOURCES"/{schema_*,../../fixtures/formats/row.schema.json} .

ajv="node schema_ajv.js"
node -e 'require("ajv/dist/2020")' 2>/dev/null || ajv=Ajv
compare "100,000 JSON files with a schema" 4 "batchrun --limit 4 --schema schema_order.json orders" \
    "Node with Ajv" "$ajv schema_order.json orders"
compare "JSON Lines with a schema" 6 "batchrun --schema schema_order.json orders.jsonl" \
    "Node with Ajv" "$ajv schema_order.json orders.jsonl"
compare "CSV, $(($(stat -c %s plain.csv) / 1000000)) MB, with a schema" 5 \
    "batchrun --schema row.schema.json plain.csv" \
    "qsv validate" "qsv validate plain.csv row.schema.json"

# Every hundredth row is bad, and both commands write the good and the bad rows to two files.
input mixed.csv sh -c "head -n 1000001 plain.csv | sed '101~100s/SKU-/SKX-/' >mixed.csv"
lists="--good-to good.csv --failed-to failed.csv"
RUNS=1 compare "1,000,000 rows sorted into two files" 2 \
    "sh -c 'batchrun --records --schema row.schema.json $lists mixed.csv; [ \$? = 1 ]'" \
    "qsv validate" "sh -c 'qsv validate mixed.csv row.schema.json; [ \$? = 1 ]'"

if command -v node >/dev/null; then
    input events.jsonl node schema_events.js
    events="--schema events.schema.json"
    RUNS=1 compare "40,000 events, a oneOf of 100" 1 "batchrun $events events.jsonl" \
        "jsonschema validate" "$(sourcemeta) validate --fast events.schema.json events.jsonl"
    compare "The same as records, all failing" 1 \
        "sh -c 'batchrun --records $events bad-events.jsonl; [ \$? = 1 ]'" \
        "all good" "batchrun --records $events events.jsonl"
fi

work="One file, a 115 KB schema"
largest=${CORPORA:-}/real/schemastore/stylelintrc
if [[ -d $largest ]]; then
    examples=("$largest"/valid/*.json)
    RUNS=20 compare "$work" 2 "batchrun --schema '$largest/schema.json' '${examples[0]}'" \
        "jsonschema validate" "$(sourcemeta) validate '$largest/schema.json' '${examples[0]}'"
else
    printf '%-36s skipped: CORPORA does not name the public test data\n' "$work"
fi
