/* The table of formats, and the one way to read content in any of them. */
#ifndef BR_DATA_FORMAT_H
#define BR_DATA_FORMAT_H

#include "data/reading.h"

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

br_read_fn br__json_read, br__jsonl_read, br__csv_read, br__tsv_read, br__yaml_read, br__xml_read,
    br__text_read, br__bytes_read;

#endif
