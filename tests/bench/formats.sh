#!/usr/bin/env bash
# One large CSV file in three shapes, one large XML file with and without a schema, and YAML.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

input plain.csv tables plain 2000000 plain.csv
input wide.csv tables wide 94600 wide.csv
input quoted.csv tables quoted 2384000 quoted.csv
input orders.xml tables xml 400000 orders.xml
input orders.yaml tables yaml 40000 orders.yaml
cp "$BENCH_SOURCES"/../../fixtures/formats/orders.xsd .

megabytes() { echo "$(($(stat -c %s "$1") / 1000000)) MB"; }

for shape in plain wide quoted; do
    compare "CSV, $(megabytes $shape.csv), $shape" 3 "batchrun $shape.csv" \
        "qsv validate" "qsv validate $shape.csv"
done
RUNS=1 compare "XML, $(megabytes orders.xml)" 1 "batchrun orders.xml" \
    "xmllint --stream" "xmllint --noout --stream orders.xml"
RUNS=1 compare "XML with an XSD" 1 "batchrun orders.xml --schema orders.xsd" \
    "xmllint --stream" "xmllint --noout --stream --schema orders.xsd orders.xml"
RUNS=1 compare "YAML, $(megabytes orders.yaml) of documents" 1 "batchrun orders.yaml" \
    "fy-tool" "fy-tool --testsuite orders.yaml"
RUNS=1 compare "YAML, $(megabytes orders.yaml) of documents" 1 "batchrun orders.yaml" \
    "yq" "yq length orders.yaml"
