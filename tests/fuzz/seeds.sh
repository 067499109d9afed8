#!/usr/bin/env bash
# Usage: seeds.sh FOLDER  Writes each target's first inputs to FOLDER/TARGET, and FOLDER/words.
# shellcheck disable=SC2016 # the dollar signs are data
set -euo pipefail

folder=$1
count=0

# Usage: seed TARGET OPTION_BYTES <CONTENT
seed() {
    mkdir -p "$folder/$1"
    { printf '%b' "${2:-}" && cat; } >"$folder/$1/seed-$((count++))"
}

for options in '\x00' '\x18' '\x24' '\x05'; do
    seed json "$options" <fixtures/inbox/order-1001.json
    seed json "$options" <<<'{"a": [0, [1.5e-3, "é\ud83d\ude00\n", null, {"b": true}]], "c": -0}'
done
seed json '\x09' <fixtures/inbox/events.jsonl

for options in '\x00\x00\x00' '\x11\x00\x03' '\x22\x00\x00' '\x06\x00\x60' '\x03\xf2\x81'; do
    seed csv "$options" <<<$'# a\nBank:,x\n\nid,price,day,at\n1,"1,234.5",14.03.2026,3/4/2026 9:30 PM +0100\n2,NA,4 Mar 2026,\nTotal,2,,'
    seed csv "$options" <<<$'id\tname\t\n1\t"a\\" b\t\n2\tc"\t\n\nkey\ttext\t\n3\td\t'
    seed csv "$options" <fixtures/inbox/prices.csv
    seed csv "$options" <<<$'sep=;\nTitle;;\nid;Name ;price;ok\r\n1;"a\n""b";1,5;TRUE\n;;;\n2;é;;0'
done

seed yaml '\x00' <fixtures/inbox/settings.yaml
seed yaml '\x02' <<<$'%YAML 1.2\n---\na: &x {b: [0x1f, 0o7, .inf, ~, 1e3]}\nc:\n  <<: [*x]\n  ? [k]\n  : !!str |\n    t\n...\n---\n- "\\u00e9"\n- !t &y a\n- *y'
seed yaml '\x02' <<<$'- a: >-\n    x, [y\n\n    z\n  b: [\n    "c" ,\n  ]\n--- |\n--- \'d\'\'e\'  \n...\n# f'

seed toml <<'END'
title = "a\t\u00e9\x41" # note
'k'.b = [1_000, -0.5e+3, 0xff, 0o7, 0b1, -inf, true, {c.d = '''
x''', }]
[t.u]
at = [2024-02-29, 07:32, 1979-05-27 07:32:00.5-07:00]
[[t.list]]
text = """a \
  b""""
[[t.list]]
[t]
END
seed toml < <(printf 'k%d = 1\n' {1..20} && printf '[t.a%d]\n' {1..20})

for options in '\x00' '\x12'; do
    seed jsonc "$options" <<<$'// é\r\n{"a": [1, "//\\"",], /* b\n */ "c": {},}'
done
for options in '\x01' '\x13'; do
    seed jsonc "$options" <<<$'{\n "a": [1]\n}{}"b""c" 12\n\xef\xbb\xbfnull'
done

instances=$'\f{"a": [1, 2.5, "x"], "b": {"a": null}}\n"2027-01-02T03:00:00Z"\n[1, 1.0]\n1e400'
seed schema '\x00' < <(cat fixtures/order.schema.json && printf '\f' && tr -d '\n' <fixtures/inbox/order-1001.json)
seed schema '\x08' < <(cat fixtures/formats/row.schema.json && printf '\f' && cat fixtures/inbox/prices.csv)
while read -r schema; do
    seed schema '\x00' <<<"$schema$instances"
    seed schema '\x03' <<<"$schema$instances"
done <<'END'
{"$defs": {"n": {"$anchor": "n", "multipleOf": 0.5, "maximum": 2}}, "properties": {"a": {"items": {"$ref": "#n"}}, "b": {"$ref": "#"}}}
{"$id": "urn:a", "$dynamicAnchor": "d", "additionalProperties": {"$dynamicRef": "#d"}, "dependentRequired": {"a": ["c"]}}
{"oneOf": [{"required": ["a"]}, {"enum": [1, [1]]}], "anyOf": [{"const": 1}, {"not": {"type": "null"}}], "unevaluatedProperties": false}
{"if": {"minLength": 2}, "then": {"pattern": "^(?<y>\\d{4})-[^\\s\\p{L}]+\\k<y>?"}, "patternProperties": {"a|\\u00e9": true}, "propertyNames": {"maxLength": 1}}
{"prefixItems": [{"type": ["integer"]}], "contains": {"minimum": 1}, "maxContains": 1, "uniqueItems": true, "unevaluatedItems": false}
{"oneOf": [{"properties": {"a": {"const": "x"}}, "required": ["a"]}, {"properties": {"a": {"enum": ["y", 1]}}}, {"$ref": "#/$defs/c"}, {"const": 1}], "$defs": {"c": {"required": ["c"]}}}
{"allOf": [{"if": {"properties": {"a": {"const": "x"}}}, "then": false}, {"if": {"properties": {"a": {"const": 2}}}, "else": {"enum": ["ab", "ac", 1.0, [1, 1], {"a": null}, true]}}]}
END
for format in date-time duration idn-email idn-hostname ipv6 iri uri-template regex relative-json-pointer uuid; do
    seed schema '\x00' <<<"{\"format\": \"$format\"}"$'\f"a@xn--bcher-kva.é"\n"x://[::1.2.3.4]:8/{a}?%20#"\n"P1DT2H"\n"1990-12-31T23:59:60.1Z"'
done

seed checksums < <(sha256sum fixtures/format-1/*)
seed checksums < <(md5sum --tag fixtures/format-1/* && sha512sum --binary fixtures/format-1/list)
seed checksums < <(sha1sum --zero fixtures/format-1/*)
seed checksums <<<$'# note\r\n\\d41d8cd98f00b204e9800998ecf8427e  a\\nb\\\\\r'

members=(prices.csv order-1001.json)
as_tar() { tar -b1 -C fixtures/inbox -cf - "$@"; }
seed archive '\x00' < <(as_tar "${members[@]}")
seed archive '\x08' < <(as_tar --format=pax prices.csv)
seed archive '\x01' < <(as_tar "${members[@]}" | gzip)
seed archive '\x02' < <(as_tar "${members[@]}" | xz -0)
seed archive '\x03' < <(as_tar "${members[@]}" | bzip2 -1)
for method in -0 -9 -fz; do
    env -C fixtures/inbox zip -q "$method" "$(realpath "$folder")/seed.zip" "${members[@]}"
    seed archive '\x04' <"$folder/seed.zip"
    rm "$folder/seed.zip"
done

sheet='<row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>price</t></is></c><c t="str"><v>day</v></c></row>
<row><c t="b"><v>1</v></c><c s="2"><v>4.2E+2</v></c><c s="1"><f>A1</f><v>46095.5</v></c></row>
<row r="5"><c t="e"><v>#N/A</v></c><c t="str"><v>1,5</v></c><c r="C5" t="d"><v>2026-03-14</v></c></row>
<row><c t="str"><v>Total</v></c></row>'
strings='<si><r><t>i_x0064_</t></r><rPh><t>x</t></rPh></si>'
styles='<numFmts><numFmt numFmtId="164" formatCode="000\-00;[h]"/></numFmts>
<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs>'
book='<workbookPr date1904="1"/><sheets><sheet name="A" r:id="a"/></sheets>'
link='<Relationship Id="b" Type="t/worksheet" Target="/x/../%73heet.xml"/>'
for options in '\x00' '\x01' '\x03' '\x07' '\x1a'; do
    seed xlsx "$options" < <(printf '%s\f' "$sheet" "$strings" "$styles" "$book" "$link")
done

seed download <<<$'{host}/{path}.{name}\fu:p@h/a/../%2e%2e/b.tar.gz?q\fa; filename="b\\"c"; filename*=utf-8\'\'%C3%A9\f'"$(tail -n 1 fixtures/mirror-index-1/index)"

seed link <<<'</a?p=1>; rel="prev first"; title="a\"b", </a?p=3> ; REL = next'

for options in '\x00' '\x0d' '\x0f'; do
    seed worker "$options" <<<'{"id": 17, "record": [{"a": 1.50}], "a": "é"}'
    seed worker "$options" <<<'{"error": "no", "retryable": true, "id": "17"}'
    seed worker "$options" <<<"{'id': 17, 'error': None}"
done

record='{"a": "x\"", "b": [{}], "n": 1.0, "z": null}'
for template in '{"k{n}": "{a}", "c": ["{/b/0}", "{x|{\"y\": 1}}", "{} {{a}} {#}"], "d": "{x}"} "{z|1}"' \
    '{"docs": ["{records}"]}' '@@{a} {x|"y"}'; do
    seed body <<<"$template"$'\f'"$record"
done

results='[{"id": 2, "error": {"reason": "no"}, "status": 429}, {"id": "1", "ok": true}]'
for options in '\x00' '\x01' '\x03' '\x0b'; do
    seed results "$options" <<<"$results"$'\f{"id": 1}\f{"id": 2, "status": 429}'
done
seed results '\x05' <<<'{"errors": true, "items": [{"index": {"_id": "1", "status": 503}}]}'$'\f{"_id": 1}'

seed placeholder <<<$'x/{.}?{/} {//} {/.} {#} {rel} {rel.} {{}} ${a}\f-a/../b.c.d'
seed placeholder <<<$'echo "{a}" \'{/b/0}\' $(( {n} )) `x {}` # {a}\ncat <<E\n\fa.csv#1\f{"a": "x y", "b": [{}], "n": 1}'

entry='{"index": 1, "item": "a", "item_base64": "/w==", "ms": 0.5, "format": "csv", "delimiter": ";", "moved": "b", "error": {"code": "syntax", "message": "m", "line": 1, "pointer": "/a", "cause": {}}, "problems": [{}, {}]}'
header=$(head -n 1 fixtures/format-1/command.journal)
seed journal <fixtures/format-1/command.journal
seed journal <fixtures/format-1/post.journal
seed journal <fixtures/format-2/post.journal
seed journal <<<"${header/command/post}"$'\n+B-1\n+R-a\n+R-b\n+S-a\n+F-c'"$entry"$'\n+Es1\n+B-2\n+R-d'
seed journal < <(echo "$header" && printf '+G-a\n%.0s' {1..120} && echo "+Gmb$entry")

shard() {
    printf '{"version": 1, "summary": {"total": 2, "complete": true, "started": "2027-01-02T03:00:00Z",
"seconds": 1.5, "job": "a", "shard": "%s"}, "good": [{"index": %d, "item": "b"}], "failed": [%s]}' "$@"
}
seed merge <fixtures/format-1/report.json
seed merge < <(shard 0/2 0 "$entry" && printf '\f' && shard 1/2 2 '')
seed merge < <(shard 0/1 0 '{"index": 1, "item": "", "error": {}}')

# Keywords and member names are found in tables, where a fuzzer cannot see them being compared.
grep -ohE '"\$?[a-z][a-zA-Z0-9_-]+"' lib/schema/{compile/keywords,strings/formats}.c lib/item/entry.c |
    sort -u | sed 's/.*/"\\&\\""/; s/"\\""$/\\""/' >"$folder/words"
