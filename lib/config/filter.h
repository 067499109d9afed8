/* Which of the files and URLs that the sources come across become items. */
#ifndef BR_CONFIG_FILTER_H
#define BR_CONFIG_FILTER_H

#include <batchrun/job.h>

#include "config/callbacks.h"
#include "config/formats.h"

/** Zero it to start. */
struct br_filter {
    struct br_rules include, exclude;
    const struct br_rules *schemas; /* whose globs also choose files */
    const struct br_rules *encodings;
    const struct br_formats *formats;
    bool looks_into_archives; /* for members that the schemas' globs match */
    bool hidden;
    uint64_t min_age_ms;
};

/** Set the members that are borrowed first. Release `filter` even on error. */
struct br_error *br__filter_load(struct br_filter *filter, const struct br_job_options *options);

/** How a source came across a file. */
enum br_found_by { BR_FOUND_IN_FOLDER, BR_FOUND_IN_LIST, BR_FOUND_BY_NAME };

bool br__filter_enters_folder(const struct br_filter *filter, struct br_glob_path path);

/** May block briefly. */
bool br__filter_takes_file(const struct br_filter *filter, struct br_glob_path path,
                           enum br_found_by found_by);

/** Any thread. `item` is the outermost archive. */
bool br__filter_takes_member(const struct br_filter *filter, struct br_glob_path path,
                             struct br_glob_path item);

bool br__filter_takes_url(const struct br_filter *filter, const char *url);

/** Once the sources are over, gives notice of each glob that matched nothing. */
void br__filter_tell_of_unused_globs(const struct br_filter *filter,
                                     const struct br_callbacks *callbacks);

void br__filter_release(struct br_filter *filter);

#endif
