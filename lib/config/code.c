/* What the options say about the user's own code: a command, a worker or a C function. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "config/config.h"

/* For a worker's line, and for output that is picked from. Values keep their offsets in 32 bits. */
#define USUAL_JSON_SIZE (64 * BR_MIB)
#define LARGEST_JSON_SIZE (2 * BR_GIB)

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Where the outputs have a folder of their own, they are not taken for items by the next run. */
static struct br_error *own_output_folder(struct br_config *config, const char *template) {
    size_t length = strcspn(template, "{");
    while (length && template[length] != '/')
        length--;
    if (!length)
        return NULL;
    const char *folder = br__config_printf(config, "%.*s", (int)length, template);
    const struct br_names *sources = &config->sources.named;
    for (size_t i = 0; i < sources->count; i++)
        if (is_same_file(sources->all[i].name, folder))
            return NULL;
    if (br__own_paths_role(&config->own, folder, true) != BR_NOT_OWN)
        return NULL;
    return br__own_paths_add(&config->own, folder, BR_OWN_DEFAULT_OUTPUT);
}

static struct br_error *add_dependency(struct br_config *config, const char *path) {
    struct stat status;
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return br_error_wrap(br__error_reading(-errno), "--depends: cannot read '%s'", path);
    if (!S_ISREG(status.st_mode))
        return br_error_new(BR_USAGE, "--depends takes files, and '%s' is none", path);
    /* Added up, so that their order does not matter. */
    config->depends += br__fingerprint_content(0, path);
    return NULL;
}

static void set_code(struct br_config *config, const struct br_job_options *options) {
    const struct br_command_settings *command = &config->command;
    config->code = (struct br_code_settings){
        .command = command,
        .function = options->step,
        .max_size = options->worker ? command->max_size : options->read.max_size,
        .timeout_ms = options->timeout_ms,
        .retry = command->retry,
        .feeds_post = options->post,
        .keeps_item_order = options->post && options->records,
        .dry_run = options->dry_run,
    };
    config->code.function.name = br__config_copy(config, options->step.name);
    /* With --post, the rate and the picks are those of the requests. */
    if (!options->post) {
        config->code.picks = command->picks;
        config->code.interval_ns = options->interval_ns;
    }
}

struct br_error *br__config_load_code(struct br_config *config,
                                      const struct br_job_options *options) {
    struct br_command_settings *command = &config->command;
    uint64_t max_size = options->read.max_size;
    command->is_worker = options->worker;
    command->output = br__config_copy(config, options->output);
    command->max_size = max_size ? BR_MIN(max_size, LARGEST_JSON_SIZE) : USUAL_JSON_SIZE;
    set_code(config, options);
    struct br_error *err = command->output ? own_output_folder(config, command->output) : NULL;
    for (size_t i = 0; !err && i < options->depends.count; i++)
        err = add_dependency(config, options->depends.items[i]);
    return err;
}
