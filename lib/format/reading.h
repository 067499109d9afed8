/* The reader interface: one pass over one piece of content, on a worker. */
#ifndef BR_FORMAT_READING_H
#define BR_FORMAT_READING_H

#include <batchrun/read.h>

#include "base/position.h"
#include "format/cutter.h"
#include "format/findings.h"
#include "format/scratch.h"
#include "stream/budget.h"
#include "stream/decode.h"
#include "stream/file.h"
#include "stream/window.h"

struct br_key_fields;
struct br_reading;

enum br_column_date { BR_COLUMN_NO_DATE, BR_COLUMN_DATE, BR_COLUMN_DATE_TIME };

/** A property that a table's rows are expected to have. */
struct br_column {
    const char *name; /**< Terminated. */
    unsigned types;   /**< `1 << type` for each enum br_type that it may have. */
    bool required;
    bool is_integer;
    enum br_column_date date;
};

/** Knows the types of columns that are no named property. Any thread may ask. */
struct br_other_columns {
    /** Fills in `column` by its name. It stays without types if it is to be text. */
    struct br_error *(*describe)(const struct br_other_columns *others, struct br_column *column);
};

/**
 * Wants the values. Several threads may use one visitor at once. A part of a split file that
 * guessed its start wrong is visited in vain, so a visit should have no effect beyond the findings.
 */
struct br_visitor {
    /**
     * Gets each document or record that is well-formed. `root` is borrowed until you return. With
     * a cutter it may be NULL, and the visitor then only lends its columns.
     */
    void (*visit)(const struct br_visitor *visitor, struct br_reading *reading,
                  const struct br_value *root);
    const struct br_column *columns;
    size_t column_count;
    const struct br_other_columns *other_columns; /**< Optional. */
    /** Optional. Gets each cell's text before it is given a type. */
    void (*see_cell)(const struct br_visitor *visitor, const struct br_value *name,
                     const char *text, size_t length);
    /**
     * Optional. It wants only these fields of each record. So a row may lack the others, and a JSON
     * document that is an array comes element by element.
     */
    const struct br_key_fields *only_fields;
};

struct br_reading {
    const struct br_read_options *options;
    const struct br_visitor *visitor; /**< NULL: no value tree is built. */
    struct br_cutter *cutter;         /**< NULL unless the records themselves are wanted. */
    struct br_worker *worker;         /**< May be NULL. */
    struct br_scratch *scratch;
    struct br_window window;
    const struct br_file *plain_file; /**< Set if the window shows this seekable file as it is. */
    size_t chunk_size;                /**< Of the parts that a file is split into; 0 picks one. */
    struct br_encoding encoding;      /**< As it is named, and once reading has begun, as it is. */
    struct br_loan loan;
    struct br_findings findings;

    /* The document or record at hand. Offsets, the values' too, count from `origin`. */
    const char *origin;
    struct br_position position;
    const char *sheet; /**< If set, offsets count cells from `position`: see address.h. */
};

/**
 * Reads from the window, which holds the first block already and no byte order mark. Problems with
 * the content go into the findings. A returned error means that reading itself could not go on.
 */
typedef struct br_error *br_read_fn(struct br_reading *reading);

static inline bool br__reading_wants_values(const struct br_reading *reading) {
    return reading->visitor && reading->visitor->visit;
}

/** Counts the record at `origin`, once it has been judged. `length` is 0 if it is too long. */
static inline void br__reading_end_record(struct br_reading *reading, size_t length) {
    reading->findings.records++;
    if (reading->cutter)
        reading->cutter->take(reading->cutter, reading, length);
}

/** Adds a problem at `offset`. `pointer` may be NULL. */
BR_PRINTF(5, 6)
void br__reading_problem(struct br_reading *reading, size_t offset, enum br_code code,
                         const char *pointer, const char *format, ...);

/** Takes `problem`, which you just made, and adds it at `offset`. */
void br__reading_place(struct br_reading *reading, size_t offset, struct br_error *problem);

/** The line of `offset`, for the words of a problem; 0 once problems are only counted. */
uint64_t br__reading_line_at(const struct br_reading *reading, size_t offset);

/** Adds the `encoding` problem for the byte at `offset`. */
void br__reading_bad_byte(struct br_reading *reading, size_t offset);

/** Drops `count` bytes of the window, and moves `origin` and `position` to its new start. */
void br__reading_advance(struct br_reading *reading, size_t count);

/** The most bytes that one record may have. */
size_t br__reading_record_limit(const struct br_reading *reading);

/** The most bytes that a document held whole may have. */
size_t br__reading_document_limit(const struct br_reading *reading);

/** Adds the `too-large` problem for a `what` at `offset` that is longer than `limit`. */
void br__reading_too_long(struct br_reading *reading, size_t offset, const char *what,
                          size_t limit);

/** Adds the `too-large` problem for nesting beyond `limit` levels. */
void br__reading_too_deep(struct br_reading *reading, size_t offset, unsigned limit);

/** The same two as errors with no position, for a reader that counts lines its own way. */
struct br_error *br__reading_limit_error(const char *what, size_t limit);
struct br_error *br__reading_depth_error(unsigned limit);

/**
 * Reads all that is left into the window, at `origin`, within the document limit. It borrows
 * `cost` times that size from the budget, for the text and whatever will be built from it.
 */
struct br_error *br__reading_hold_whole(struct br_reading *reading, size_t cost);

#endif
