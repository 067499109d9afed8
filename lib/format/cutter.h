/*
 * Cutting content into records. A reader finds where each record lies and whether it is
 * well-formed. Its text, its position and its file's frame are then enough to get its value again,
 * on any thread.
 */
#ifndef BR_FORMAT_CUTTER_H
#define BR_FORMAT_CUTTER_H

#include <batchrun/promise.h>

#include "base/common.h"

struct br_csv_dialect;
struct br_header;
struct br_reading;

/** What the records of one file have in common. */
struct br_frame {
    const char *head; /**< Everything above a table's first row. */
    size_t head_length;
    void *columns; /**< How the format's `parse` reads a row; NULL outside a table. */
    br_destroy_fn *free_columns;
    const struct br_header *header;       /**< A part of `columns`. */
    const struct br_csv_dialect *dialect; /**< The same. */
};

/** Takes the records of a reading, in order and on one thread. */
struct br_cutter {
    const char *at; /**< The JSON pointer to the array of records, or NULL. */
    /**
     * Before the first record. Borrows the head, and takes the columns even if it returns false,
     * which ends the reading. It must keep them until the reader has returned.
     */
    bool (*begin)(struct br_cutter *cutter, struct br_reading *reading, struct br_frame frame);
    /**
     * After each record, good or bad. It is at the reading's `origin` and `position`, and is empty
     * if it was too long. It may take the problems out of the findings.
     */
    void (*take)(struct br_cutter *cutter, struct br_reading *reading, size_t length);
    /** Optional. Borrows something that the user should know about how the file is read. */
    void (*tell)(struct br_cutter *cutter, const char *text);
};

/**
 * Gives the reading's visitor the value of a well-formed record. It is at the reading's `origin`
 * and `position`, and BR_PADDING zeros follow it.
 */
typedef void br_parse_fn(const struct br_frame *frame, struct br_reading *reading, size_t length);

#endif
