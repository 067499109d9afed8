/* A job's schemas, and which of them applies to an item. */
#ifndef BR_ITEM_SCHEMAS_H
#define BR_ITEM_SCHEMAS_H

#include <batchrun/job.h>

#include "format/format.h"

/** Zero it to start. */
struct br_schemas {
    struct br_schema_rule *rules;
    size_t count;
    bool all_have_globs;
};

/** Blocks. Loads every one of `options->schemas`. */
struct br_error *br__schemas_load(struct br_schemas *schemas, const struct br_job_options *options);

/** The glob of the schema at `index`, or NULL if it has none. */
const char *br__schemas_glob(const struct br_schemas *schemas, size_t index);

/** Every file that was loaded, from index 0; NULL past the last. */
const char *br__schemas_file(const struct br_schemas *schemas, size_t index);

/**
 * The first schema whose glob matches `relative`, packed or not, and that can judge `format`.
 * With no format, the globs alone decide. NULL if there is none.
 */
const struct br_visitor *br__schemas_choose(const struct br_schemas *schemas, const char *relative,
                                            const struct br_format *format);

void br__schemas_release(struct br_schemas *schemas);

#endif
