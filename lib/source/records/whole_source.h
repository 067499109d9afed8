/*
 * A file, a pipe or the pages of a URL, as one source of records. It may be read twice: first to
 * settle whether its last delivery continues, and then to add its records.
 */
#ifndef BR_SOURCE_RECORDS_WHOLE_SOURCE_H
#define BR_SOURCE_RECORDS_WHOLE_SOURCE_H

#include "source/source.h"

/** Set the members above the gap, and zero the rest. */
struct br_whole_source {
    struct br_intake *intake;
    const char *path; /**< Or its URL. */
    const char *name; /**< As it may be shown. */
    size_t relative;
    struct br_stamp stamp; /**< Zero unless it is a regular file. */
    bool is_read_first;    /**< To its end, before any record is added. It may get set for you. */
    /** Gives all of its content to br__records_add(). */
    struct br_error *(*read)(struct br_whole_source *source);

    bool is_looking;               /**< This is the first of two readings, which adds nothing. */
    struct br_source_tally *tally; /**< NULL unless something waits for all of its records. */
    struct br_error *first_break;  /* in a part of it, while looking */
    struct br_key file_key;        /* where records are known by their file */
    uint64_t salt;                 /* the same */
};

struct br_error *br__whole_source_read(struct br_whole_source *source);

/** As br__intake_add_break(), for a part of it after which the rest can still be read. */
struct br_error *br__whole_source_add_break(struct br_whole_source *source, const char *name,
                                            struct br_error *cause);

typedef struct br_error *br_open_fn(struct br_file *file, const char *path,
                                    struct br_worker *worker);

/** Adds the records of a file or a pipe. An error means that some may be missing. */
struct br_error *br__records_of_file(struct br_intake *intake, const char *path, size_t relative,
                                     br_open_fn *open_file);

#endif
