/* A job's options, checked and resolved. It has its own copy of every string, and never changes. */
#ifndef BR_CONFIG_CONFIG_H
#define BR_CONFIG_CONFIG_H

#include <batchrun/job.h>

#include "config/settings.h"

struct br_config {
    enum br_action action;
    bool dry_run, allow_empty, count_ahead;
    unsigned limit; /**< 0 leaves it to each step. */
    enum br_mode mode;
    size_t max_failures;
    uint64_t deadline_ms;
    struct br_signal *signal, *hurry;
    struct br_callbacks callbacks;
    uint64_t fingerprint; /**< The same for every run and shard of the job. */

    time_t started; /**< For {date} and {time} in the names of outputs. */
    struct br_strings reports;
    const char *trace;
    const char *spool_folder; /**< For temporary files; NULL is the temporary folder. */
    struct br_list_settings lists;
    struct br_journal_settings journal;

    struct br_source_settings sources;
    struct br_fetch_settings fetch;
    struct br_check_settings check;
    struct br_save_settings save;
    struct br_command_settings command;
    struct br_code_settings code;
    uint64_t depends; /**< A hash of the --depends files, for the journal's settings. */
    struct br_group_settings groups;
    struct br_reshape_settings reshape;
    struct br_post_settings post;
    struct br_move_settings move;

    /* What the settings point to. */
    struct br_reader_settings reader;
    struct br_web_settings web;
    struct br_manifest manifest;
    struct br_own_paths own;
    struct br_arena arena;
    bool is_out_of_memory; /* a copy could not be made */
};

/** Blocks. Checks the options and loads the files they name. Free *out even on error. */
struct br_error *br__config_new(const struct br_job_options *options, struct br_config **out);

/** Accepts NULL. */
void br__config_free(struct br_config *config);

/** Whether one item decides the run. */
static inline bool br__config_has_one_winner(const struct br_config *config) {
    return config->mode == BR_ANY || config->mode == BR_RACE;
}

/* The rest is for the files that resolve it. Out of memory, a copy is "" and the config fails. */

/** NULL passes through. */
const char *br__config_copy(struct br_config *config, const char *text);
struct br_strings br__config_copy_all(struct br_config *config, struct br_strings texts);
BR_PRINTF(2, 3) const char *br__config_printf(struct br_config *config, const char *format, ...);

/** Copies `text`, and releases it. */
const char *br__config_keep(struct br_config *config, struct br_buf *text);

/** Whether a request with this method, in upper case, replaces what an earlier one did. */
static inline bool br__method_overwrites(const char *method) {
    return strcmp(method, "PUT") == 0 || strcmp(method, "DELETE") == 0;
}

/** Sets `web`, and `post` if the job posts. */
struct br_error *br__config_load_web(struct br_config *config,
                                     const struct br_job_options *options);
void br__config_set_saving(struct br_config *config, const struct br_job_options *options);

/** Completes the settings of the sources and the journal, for a job that posts. */
struct br_error *br__config_set_sending(struct br_config *config,
                                        const struct br_job_options *options);

/** Once `command` has what all commands share: sets the rest of it, `code` and `depends`. */
struct br_error *br__config_load_code(struct br_config *config,
                                      const struct br_job_options *options);

/** Once `web` is loaded: sets `reshape`, and what `post` says of bodies and replies. */
struct br_error *br__config_load_body(struct br_config *config,
                                      const struct br_job_options *options);

/** Sets the paths of everything that the job writes, and makes them its own. */
struct br_error *br__config_name_outputs(struct br_config *config,
                                         const struct br_job_options *options);

#endif
