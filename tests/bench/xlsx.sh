#!/usr/bin/env bash
# One large sheet of seven columns, laid out as Excel does it, under a schema.
# shellcheck source=tests/bench/common.sh
source "$BENCH_SOURCES/common.sh"

main=http://schemas.openxmlformats.org/spreadsheetml/2006/main
office=http://schemas.openxmlformats.org/officeDocument/2006/relationships
links='<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'

link() { echo "<Relationship Id=\"$1\" Type=\"$office/$1\" Target=\"$2\"/>"; }

write_cells() {
    awk -v count="$1" -v main="$main" -v strings=xl/sharedStrings.xml '
    function text(column, value) {
        if (!(value in known)) {
            known[value] = known_count++
            printf "<si><t>%s</t></si>", value >strings
        }
        printf "<c r=\"%s%d\" t=\"s\"><v>%d</v></c>", column, row, known[value]
    }
    function cell(column, attributes, value) {
        printf "<c r=\"%s%d\"%s><v>%s</v></c>", column, row, attributes, value
    }
    BEGIN {
        split("id status day email qty price paid", names)
        split("new paid shipped returned", stages)
        printf "<sst xmlns=\"%s\">", main >strings
        printf "<worksheet xmlns=\"%s\"><sheetData><row r=\"%d\">", main, row = 1
        for (i = 1; i <= 7; i++)
            text(substr("ABCDEFG", i, 1), names[i])
        while (row++ <= count) {
            printf "</row><row r=\"%d\">", row
            text("A", sprintf("ORD-%07d", row))
            text("B", stages[row % 4 + 1])
            cell("C", " s=\"1\"", 46023 + row * 7 % 365)
            text("D", "u" row * 31 % 2000 "@example.org")
            cell("E", "", row * 13 % 20 + 1)
            cell("F", "", sprintf("%.17g", row * 7919 % 50000 / 100))
            cell("G", " t=\"b\"", row % 3 == 0)
        }
        print "</row></sheetData></worksheet>"
        print "</sst>" >strings
    }' >xl/worksheets/sheet1.xml
}

write_workbook() (
    mkdir -p parts/_rels parts/xl/{_rels,worksheets}
    cd parts
    echo "$links$(link officeDocument xl/workbook.xml)</Relationships>" >_rels/.rels
    echo "$links$(link worksheet worksheets/sheet1.xml)$(link styles styles.xml)" \
        "$(link sharedStrings sharedStrings.xml)</Relationships>" >xl/_rels/workbook.xml.rels
    echo "<workbook xmlns=\"$main\" xmlns:r=\"$office\"><sheets>" \
        '<sheet name="Orders" sheetId="1" r:id="worksheet"/></sheets></workbook>' >xl/workbook.xml
    echo "<styleSheet xmlns=\"$main\"><cellXfs>" \
        '<xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>' >xl/styles.xml
    write_cells "$1"
    zip -qr "../$2" _rels xl
    cd .. && rm -r parts
)

input orders.xlsx write_workbook 300000 orders.xlsx
cat >sheet.schema.json <<'END'
{"required": ["id", "status", "day", "qty", "price"],
 "properties": {
    "id": {"type": "string", "pattern": "^ORD-[0-9]{7}$"},
    "status": {"enum": ["new", "paid", "shipped", "returned"]},
    "day": {"type": "string", "format": "date"},
    "email": {"type": "string", "format": "email"},
    "qty": {"type": "integer", "minimum": 1},
    "price": {"type": "number", "minimum": 0},
    "paid": {"type": "boolean"}}}
END

RUNS=1 compare "A sheet of 300,000 rows, with a schema" 2 \
    "batchrun orders.xlsx --schema sheet.schema.json" "qsv excel" "qsv excel -q orders.xlsx"
