/* Hashes that tell whether two runs do the same. Journals and reports store them. */
#ifndef BR_CONFIG_FINGERPRINT_H
#define BR_CONFIG_FINGERPRINT_H

#include <batchrun/job.h>

struct br_config;
struct br_source_settings;

/** What is done to the items. Any of the strings may be NULL. */
struct br_action_fingerprint {
    struct br_strings command;
    const char *shell, *method, *target, *save_folder;
    const char *output, *step_name;
    bool is_worker;
    bool sends_key, has_records;
    bool posts_files, from_one_folder;
};

/** Blocks briefly. Sets the fingerprints of a config that is otherwise resolved. */
void br__fingerprints_take(struct br_config *config, const struct br_job_options *options);

/** Blocks. Goes on from `hash` with the content of a file. */
uint64_t br__fingerprint_content(uint64_t hash, const char *path);

/** For a job of so many shards. */
uint64_t br__fingerprint_action(const struct br_action_fingerprint *action, unsigned shards);

/** Blocks briefly. The sources' names, sizes and times. 0 when out of memory. */
uint64_t br__fingerprint_sources(const struct br_source_settings *sources);

#endif
