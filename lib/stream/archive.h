/*
 * The members of a zip or a tar as streams, one at a time. Nothing is written to disk. An archive
 * belongs to one thread at a time. To read two members of a zip at once, open the zip twice.
 */
#ifndef BR_STREAM_ARCHIVE_H
#define BR_STREAM_ARCHIVE_H

#include "stream/allowance.h"

struct br_archive;

/** Borrowed until the archive moves on. */
struct br_member {
    /**
     * Ends with an error if the member is cut, corrupt or encrypted, or has the name of an earlier
     * one. Its checksum is known to be right only once it has been read to its end.
     */
    struct br_stream stream;
    const char *name; /**< With "/" between its parts, and no "/" or "./" in front. */
    uint64_t size;
};

/**
 * Fails unless the zip is there to its last byte. `file` is seekable or in memory; it is borrowed
 * and does not move, so it can serve several archives. `allowance` is borrowed; with NULL the
 * archive has one of its own. Free *out even on error.
 */
struct br_error *br__archive_open_zip(const struct br_file *file, struct br_allowance *allowance,
                                      struct br_archive **out);

/** `source` gives the tar itself, already unpacked. `worker` may be NULL. Free *out even on error.
 */
struct br_error *br__archive_open_tar(struct br_stream *source, struct br_worker *worker,
                                      struct br_allowance *allowance, struct br_archive **out);

/**
 * Moves to the next regular file, past folders, links and devices. At the end *member is NULL, and
 * the archive is known to be whole, but for members that were not read to their end. After an
 * error it can only be freed.
 */
struct br_error *br__archive_next(struct br_archive *archive, struct br_member **member);

/**
 * Moves to the member of a zip with this name, in any letter case, wherever it stands. *member is
 * NULL if there is none. It walks the members, so looking them up in their order is quickest.
 */
struct br_error *br__archive_find(struct br_archive *archive, const char *name,
                                  struct br_member **member);

/** Reads the rest of the member. Gives its fault, unless its stream has given that already. */
struct br_error *br__archive_finish_member(struct br_archive *archive);

/** Whether a fault, which has been returned already, keeps it from reaching any further member. */
bool br__archive_is_broken(const struct br_archive *archive);

/** Accepts NULL. */
void br__archive_free(struct br_archive *archive);

#endif
