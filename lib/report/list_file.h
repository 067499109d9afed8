/* One file of --good-to or --failed-to: names or records, framed so that they can be read again. */
#ifndef BR_REPORT_LIST_FILE_H
#define BR_REPORT_LIST_FILE_H

#include "base/access.h"
#include "config/settings.h"
#include "format/table/list_spelling.h"
#include "item/item.h"
#include "report/spool.h"

/** The format in which the file at `path` takes records that were read as `format`. */
const struct br_format *br__list_file_format(const char *path, const struct br_format *format);

/** An error if the name of `path` would have such records read as something else. */
struct br_error *br__list_file_check_name(const char *path, const struct br_format *format,
                                          const struct br_list_settings *settings);

struct br_list_content {
    struct br_spool *entries; /**< One counts as failed if its row is foreign to `spelling`. */
    const struct br_origin *origin; /**< NULL for a list of names. */
    struct br_encoding encoding;
    struct br_list_spelling *spelling;
    bool holds_rejects;
};

/** Blocks. The file appears whole, or the old one stays. */
struct br_error *br__list_file_save(const char *path, const struct br_list_content *content,
                                    const struct br_readers *readers,
                                    const struct br_list_settings *settings);

#endif
