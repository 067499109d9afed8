/* The table of formats, and the one way to read content in any of them. */
#ifndef BR_FORMAT_FORMAT_H
#define BR_FORMAT_FORMAT_H

#include "format/reading.h"

/** How records stand in a file, and so how they are written back. */
enum br_layout {
    BR_LAYOUT_NONE,
    BR_LAYOUT_ROWS, /**< Lines below the frame's head. */
    BR_LAYOUT_JSON_ARRAY,
    BR_LAYOUT_JSON_LINES,
    BR_LAYOUT_DOCUMENTS, /**< With what `separator` gives before each. */
};

/** A kind of file that is written in some format, and has an extension and a type of its own. */
struct br_dialect {
    const char *extension, *media_type;
};

/** Files that are in some format whatever their extension says. */
struct br_file_name {
    const char *pattern; /**< In lower case, with at most one "*". */
    const char *folder;  /**< That must hold the file, or NULL. */
};

struct br_format {
    const char *name;
    const char *extensions[16];
    const char *media_types[5]; /**< The first is sent. "+json" stands for any that ends so. */
    const struct br_dialect *dialects;     /**< Optional, and ended by zeros. */
    const struct br_file_name *file_names; /**< The same. */

    br_read_fn *read;  /**< Checks the content. */
    bool is_utf8;      /**< Else the reader gets the bytes as they are, a byte order mark too. */
    bool demands_utf8; /**< By its standard, so only --encoding and no mark allows another. */
    bool has_records;  /**< The findings count them. */
    bool has_values;   /**< It feeds a visitor, such as a JSON Schema. */
    bool takes_xsd;
    bool is_archive;  /**< It has no `read`, since its members are read in its place. */
    bool is_document; /**< With a visitor it is held whole, and its root's `origin` is its start. */

    /* The rest is for a format that can be cut into records. */
    br_read_fn *cut; /**< Hands them to the reading's cutter. */
    br_parse_fn *parse;
    bool records_are_json; /**< Their text can be sent as it is. */
    enum br_layout layout;
    const struct br_format *listed_as; /**< The format of their text, if it is another. */
    const char *(*separator)(const char *record, bool is_first);
    /** Optional. Adds the frame's head or a record to a list that a person is going to mend. */
    void (*add_reject)(struct br_buf *out, const struct br_frame *frame, const char *text,
                       size_t length);
};

/** NULL if there is no such format. */
const struct br_format *br__format_named(const char *name);

/** By the name in the first `length` bytes of `path`, in any letter case; else "bytes". */
const struct br_format *br__format_of(const char *path, size_t length);

/** The Content-Type with which the file at `path` is sent, when it is in `format`. */
const char *br__format_media_type(const struct br_format *format, const char *path);

/** By a Content-Type, which may be NULL. NULL if it names none. */
const struct br_format *br__format_of_type(const char *type);

/** Prepares `reading` as br__format_read() does, for a caller that reads on by itself. */
struct br_error *br__format_begin(const struct br_format *format, struct br_reading *reading);

/** Fills the findings of `reading`, whose options, scratch and empty window are set. */
void br__format_read(const struct br_format *format, struct br_reading *reading);

/** The same with a cutter, which takes the problems of each record. Any others are left over. */
void br__format_cut(const struct br_format *format, struct br_reading *reading);

/* clang-format off */
/** The table of formats. Each is defined beside its reader. */
#define BR_FORMATS(ROW) \
    ROW(br__json_format) \
    ROW(br__jsonl_format) \
    ROW(br__jsonc_format) \
    ROW(br__json_stream_format) \
    ROW(br__csv_format) \
    ROW(br__tsv_format) \
    ROW(br__xlsx_format) \
    ROW(br__yaml_format) \
    ROW(br__toml_format) \
    ROW(br__xml_format) \
    ROW(br__zip_format) \
    ROW(br__tar_format) \
    ROW(br__text_format) \
    ROW(br__bytes_format)
/* clang-format on */

#define BR_DECLARE_FORMAT(format) extern const struct br_format format;
BR_FORMATS(BR_DECLARE_FORMAT)

#endif
