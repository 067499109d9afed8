/* Which format and packing an item is read as: by --format, else by its name. */
#ifndef BR_CONFIG_FORMATS_H
#define BR_CONFIG_FORMATS_H

#include <batchrun/job.h>

#include "config/rules.h"
#include "format/format.h"
#include "stream/unpack.h"

struct br_format_choice {
    const struct br_format *format; /**< NULL if nothing names a reader for the item. */
    const struct br_packing *packing;
    bool is_given; /**< By --format. */
};

/** Zero it to start. */
struct br_formats {
    struct br_rules rules;
    struct br_format_choice *given; /* for each rule */
    const char *for_all;            /**< The name that was given without a glob, or NULL. */
};

/** Release `formats` even on error. */
struct br_error *br__formats_load(struct br_formats *formats, const struct br_job_options *options);

/** The first glob that matches counts, then the last plain name, then the extension. */
struct br_format_choice br__formats_choose(const struct br_formats *formats,
                                           struct br_glob_path path);

void br__formats_release(struct br_formats *formats);

#endif
