#!/usr/bin/env bash
# Usage: docs_samples.sh URL ORDER  Makes, in the working folder, the files that the docs speak of.
# ORDER is what the server at URL replies.
set -euo pipefail
url=$1 order=$2

mkdir -p inbox photos vendor/schemas build tests
# Through a link, so that a search of "." does not meet the files that are broken on purpose.
cp -r "$FIXTURES" ../fixtures
ln -s ../fixtures fixtures
cp -r "$FIXTURES/../tests/examples" tests
cp fixtures/formats/orders.xsd order.xsd
ln -s "$(command -v batchrun)" build/batchrun

echo '{"type": "object", "required": ["id", "qty"],
       "properties": {"id": {"type": "integer"}, "qty": {"type": "integer", "minimum": 1}}}' >order.json
printf 'id,qty\n1,2\n2,5\n3,1\n' >orders.csv
printf '{"id": %s, "qty": 1}\n' 1 2 3 >orders.jsonl
gzip -k orders.jsonl
for name in order-{1,2,3}.json; do
    printf %s "$order" | tee "$name" >"inbox/$name"
    echo "$url/$name" | tee -a links.txt >>urls.txt
done
sha256sum inbox/* order-?.json >SHA256SUMS
touch -d '1 hour ago' inbox/*
echo picture | tee photos/a.png >'photos/b c.png'
echo 'Authorization: Bearer TOKEN' >token.txt
