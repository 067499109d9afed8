/* The table of formats, and the one way to read content in any of them. */
#ifndef BR_FORMAT_FORMAT_H
#define BR_FORMAT_FORMAT_H

#include "format/reading.h"

struct br_format {
    const char *name;
    const char *extensions[3];
    const char *media_types[5]; /**< The first is sent. "+json" stands for any that ends so. */
    br_read_fn *read;
    bool is_utf8;     /**< Else the reader gets the bytes as they are, a byte order mark too. */
    bool has_records; /**< The findings count them. */
    bool has_values;  /**< It feeds a visitor. */
    bool is_document; /**< With a visitor it is held whole, and its first value's `origin` is its
                         start. */
};

/** NULL if there is no such format. */
const struct br_format *br__format_named(const char *name);

/** By the extension of the first `length` bytes of `path`, in any letter case; else "bytes". */
const struct br_format *br__format_of(const char *path, size_t length);

/** By a Content-Type, which may be NULL. NULL if it names none. */
const struct br_format *br__format_of_type(const char *type);

/** Prepares `reading` as br__format_read() does, for a caller that reads on by itself. */
struct br_error *br__format_begin(const struct br_format *format, struct br_reading *reading);

/** Fills the findings of `reading`, whose options, scratch and empty window are set. */
void br__format_read(const struct br_format *format, struct br_reading *reading);

/* clang-format off */
/** The table of formats: a row is the reader, then the other members. */
#define BR_FORMATS(ROW) \
    ROW(br__json_read, "json", {".json"}, {"application/json", "text/json", "+json"}, \
        .is_utf8 = true, .has_values = true, .is_document = true) \
    ROW(br__jsonl_read, "jsonl", {".jsonl", ".ndjson"}, {"application/x-ndjson", \
        "application/ndjson", "application/jsonl", "application/x-jsonlines"}, \
        .is_utf8 = true, .has_records = true, .has_values = true) \
    ROW(br__csv_read, "csv", {".csv"}, {"text/csv", "application/csv"}, \
        .is_utf8 = true, .has_records = true, .has_values = true) \
    ROW(br__tsv_read, "tsv", {".tsv"}, {"text/tab-separated-values"}, \
        .is_utf8 = true, .has_records = true, .has_values = true) \
    ROW(br__yaml_read, "yaml", {".yaml", ".yml"}, {"application/yaml", "/yaml", "/x-yaml", "+yaml"}, \
        .is_utf8 = true, .has_records = true, .has_values = true, .is_document = true) \
    ROW(br__xml_read, "xml", {".xml"}, {"application/xml", "text/xml", "+xml"}) \
    ROW(br__text_read, "text", {NULL}, {"text/plain"}, .is_utf8 = true) \
    ROW(br__bytes_read, "bytes", {NULL}, {"application/octet-stream"})
/* clang-format on */

#define BR_DECLARE_READER(reader, ...) br_read_fn reader;
BR_FORMATS(BR_DECLARE_READER)

#endif
