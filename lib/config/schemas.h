/* A job's schemas, and which of them applies to an item. */
#ifndef BR_CONFIG_SCHEMAS_H
#define BR_CONFIG_SCHEMAS_H

#include <batchrun/job.h>

#include "config/rules.h"
#include "format/format.h"

/** Zero it to start. */
struct br_schemas {
    struct br_rules rules;
    struct br_loaded_schema *loaded; /* for each rule */
};

/** Blocks. Loads every one of `options->schemas`. */
struct br_error *br__schemas_load(struct br_schemas *schemas, const struct br_job_options *options);

/** Every file that was loaded, from index 0; NULL past the last. */
const char *br__schemas_file(const struct br_schemas *schemas, size_t index);

/** The first schema that applies to `path` and can judge `format`. NULL if there is none. */
const struct br_visitor *br__schemas_choose(const struct br_schemas *schemas,
                                            struct br_glob_path path,
                                            const struct br_format *format);

void br__schemas_release(struct br_schemas *schemas);

#endif
