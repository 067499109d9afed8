/* --records: each row, line, document or array element becomes an item. */
#ifndef BR_SOURCE_RECORDS_H
#define BR_SOURCE_RECORDS_H

#include "item/content.h"
#include "source/source.h"

/** A file, or the pages of a URL. */
struct br_record_source {
    struct br_intake *intake;
    const char *name;    /**< As it may be shown. Its records are "name#1" and so on. */
    uint64_t count;      /**< So far. */
    size_t least_weight; /**< Of a record, to keep the run from reading far ahead. */
};

/** Adds the records of `file`, and closes `content`. An error means that some may be missing. */
struct br_error *br__records_add(struct br_record_source *source, struct br_content *content,
                                 struct br_file *file);

typedef struct br_error *br_open_fn(struct br_file *file, const char *path,
                                    struct br_worker *worker);

struct br_error *br__records_of_file(struct br_intake *intake, const char *path, size_t relative,
                                     br_open_fn *open_file);

#endif
