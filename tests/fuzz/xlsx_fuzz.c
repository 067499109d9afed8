/*
 * Input: a byte of options, then what the parts of a workbook hold, parted by form feeds. They are
 * zipped here, since no changed byte would get past a checksum.
 */
#include <lzma.h>

#include "fuzz/fuzz.h"

#define MAIN " xmlns='http://schemas.openxmlformats.org/spreadsheetml/2006/main'"
#define LINKS "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>"
#define LINK(id, type, target) "<Relationship Id='" id "' Type='" type "' Target='" target "'/>"

static const struct {
    const char *name, *start, *end;
} parts[] = {
    {"sheet.xml", "<worksheet" MAIN "><sheetData>", "</sheetData></worksheet>"},
    {"strings.xml", "<sst" MAIN ">", "</sst>"},
    {"styles.xml", "<styleSheet" MAIN ">", "</styleSheet>"},
    {"book.xml", "<workbook xmlns:r='urn:r'" MAIN ">", "</workbook>"},
    {"_rels/book.xml.rels",
     LINKS LINK("a", "worksheet", "sheet.xml") LINK("s", "sharedStrings", "strings.xml")
         LINK("t", "styles", "styles.xml"),
     "</Relationships>"},
    {"_rels/.rels", LINKS LINK("a", "officeDocument", "book.xml"), "</Relationships>"},
};

static void add_number(struct br_buf *out, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++, number >>= 8)
        br__buf_add_char(out, (char)number);
}

/* What the header of a stored member and its entry in the list have in common. */
static void add_description(struct br_buf *out, const char *name, const struct br_buf *content) {
    add_number(out, 10, 10);
    add_number(out, lzma_crc32((const uint8_t *)content->data, content->length, 0), 4);
    add_number(out, content->length, 4);
    add_number(out, content->length, 4);
    add_number(out, strlen(name), 4);
}

static void add_member(struct br_buf *zip, struct br_buf *list, const char *name,
                       const struct br_buf *content) {
    br__buf_add(list, "PK\1\2\12\0", 6);
    add_description(list, name, content);
    add_number(list, 0, 10);
    add_number(list, zip->length, 4);
    br__buf_add_text(list, name);
    br__buf_add_text(zip, "PK\3\4");
    add_description(zip, name, content);
    br__buf_add_text(zip, name);
    br__buf_add_buf(zip, content);
}

static void write_zip(struct br_buf *zip, struct bytes input) {
    struct br_buf list = {0}, content = {0};
    for (size_t i = 0; i < BR_COUNT(parts); i++) {
        struct bytes inside = take_until(&input, '\f');
        br__buf_clear(&content);
        br__buf_add_text(&content, parts[i].start);
        br__buf_add(&content, inside.text, inside.length);
        br__buf_add_text(&content, parts[i].end);
        add_member(zip, &list, parts[i].name, &content);
    }
    size_t start = zip->length;
    br__buf_add_buf(zip, &list);
    br__buf_add(zip, "PK\5\6\0\0\0\0", 8);
    add_number(zip, BR_COUNT(parts), 2);
    add_number(zip, BR_COUNT(parts), 2);
    add_number(zip, list.length, 4);
    add_number(zip, start, 6);
    br__buf_release(&list);
    br__buf_release(&content);
}

struct comparer {
    struct br_cutter cutter;
    struct br_frame frame;
    struct br_buf values;
};

static bool begin(struct br_cutter *cutter, struct br_reading *reading, struct br_frame frame) {
    BR_CONTAINER(cutter, struct comparer, cutter)->frame = frame;
    return !reading->findings.problem_count;
}

/* Among rejects a line is the same, unless a cell has been marked. */
static void check_as_reject(const struct br_frame *frame, const char *text, size_t length) {
    struct br_buf line = {0}, reject = {0};
    br__buf_add(&line, text, length);
    br__xlsx_format.add_reject(&reject, frame, text, length);
    if (!memmem(br__buf_text(&reject), reject.length, "\"'", 2))
        require_same(&line, &reject);
    br__buf_release(&line);
    br__buf_release(&reject);
}

/* A good record's text must give the value that its row gave. */
static void take(struct br_cutter *cutter, struct br_reading *reading, size_t length) {
    struct comparer *comparer = BR_CONTAINER(cutter, struct comparer, cutter);
    check_as_reject(&comparer->frame, reading->origin, length);
    if (!reading->findings.problem_count) {
        struct br_buf text = {0}, values = {0};
        br__buf_add(&text, reading->origin, length);
        br__buf_extend(&text, length + BR_PADDING);
        struct recorder recorder = recorder_into(&values);
        struct br_reading again = {.options = reading->options,
                                   .visitor = &recorder.visitor,
                                   .scratch = reading->scratch,
                                   .origin = text.data,
                                   .position = reading->position};
        br__xlsx_format.parse(&comparer->frame, &again, length);
        require(!again.findings.problem_count);
        require_same(&comparer->values, &values);
        br__buf_release(&text);
    }
    br__findings_release(&reading->findings);
    br__buf_release(&comparer->values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct br_column columns[] = {
        {"id", 1 << BR_STRING, .required = true},
        {"price", 1 << BR_NUMBER},
        {"day", 1 << BR_STRING, .date = BR_COLUMN_DATE},
    };
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    struct br_buf zip = {0};
    write_zip(&zip, input);
    struct comparer comparer = {.cutter = {.begin = begin, .take = take}};
    struct recorder recorder = recorder_into(&comparer.values);
    recorder.visitor.columns = columns;
    recorder.visitor.column_count = choice & 2 ? BR_COUNT(columns) : 0;
    const struct way way = {"xlsx",
                            {.no_header = choice & 4,
                             .footer = choice >> 3 & 1,
                             .sheet = choice & 16 ? "1" : NULL,
                             .quote = choice & 32 ? BR_QUOTE_BACKSLASH : BR_QUOTE_FIND,
                             .header_line = choice & 4 ? 0 : choice >> 6},
                            .visitor = choice & 3 ? &recorder.visitor : NULL};
    struct memory_reading memory;
    open_reading(&memory, (struct bytes){zip.data, zip.length}, &way);
    memory.reading.cutter = choice & 1 ? &comparer.cutter : NULL;
    br__format_read(&br__xlsx_format, &memory.reading);
    close_reading(&memory, NULL);
    if (comparer.frame.columns)
        comparer.frame.free_columns(comparer.frame.columns);
    br__buf_release(&comparer.values);
    br__buf_release(&zip);
    return 0;
}
