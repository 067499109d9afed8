/* --records: each row, line, document or array element becomes an item. */
#ifndef BR_SOURCE_RECORDS_RECORDS_H
#define BR_SOURCE_RECORDS_RECORDS_H

#include "item/content.h"
#include "source/records/whole_source.h"

/** What numbers its records from 1: a whole source, or a member of an archive. */
struct br_record_source {
    struct br_whole_source *whole;
    const char *name;    /**< As it may be shown. Its records are "name#1" and so on. */
    uint64_t count;      /**< So far. */
    size_t least_weight; /**< Of a record, to keep the run from reading far ahead. */
};

/** Adds the records of `file`, and closes `content`. An error means that some may be missing. */
struct br_error *br__records_add(struct br_record_source *source, struct br_content *content,
                                 struct br_file *file);

#endif
