/* The end record of a zip, which shows whether the file is whole. libarchive does not check it. */
#ifndef BR_STREAM_ZIP_END_H
#define BR_STREAM_ZIP_END_H

#include "stream/file.h"

struct br_zip_end {
    uint64_t members;
    uint64_t size; /**< Of the zip without its closing comment. */
    bool is_empty; /**< The file holds nothing but this record. */
};

/** `file` is seekable or in memory, and does not move. */
struct br_error *br__zip_end_read(const struct br_file *file, struct br_zip_end *end);

#endif
