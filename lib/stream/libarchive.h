/* libarchive, loaded on first use. */
#ifndef BR_STREAM_LIBARCHIVE_H
#define BR_STREAM_LIBARCHIVE_H

#include <batchrun/error.h>

#include <archive.h>
#include <archive_entry.h>

/* clang-format off */
#define BR_LIBARCHIVE_FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_support_format_tar) X(read_support_format_zip_seekable) \
    X(read_set_seek_callback) X(read_open) X(read_next_header) X(read_header_position) \
    X(read_data) X(errno) X(error_string) \
    X(entry_pathname) X(entry_filetype) X(entry_size) X(entry_is_encrypted)
/* clang-format on */

struct br_libarchive {
#define BR_LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *archive_##name;
    BR_LIBARCHIVE_FUNCTIONS(BR_LIBARCHIVE_MEMBER)
#undef BR_LIBARCHIVE_MEMBER
};

/** Filled in once br__libarchive_load() has succeeded, and constant from then on. */
extern struct br_libarchive br__libarchive;

/** Any thread. Only the first call does any work. */
struct br_error *br__libarchive_load(void);

/** archive_read_next_header() in a UTF-8 locale. In any other, it loses names that are not ASCII.
 */
int br__libarchive_next_header(struct archive *handle, struct archive_entry **entry);

#endif
