/* Where a job writes: its reports, lists, trace, journal and target folders. */
#include <stdlib.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/path.h"
#include "config/config.h"
#include "config/conflicts.h"
#include "config/dated.h"

/* Puts `mark` before `extension`, which points into `path`. */
static const char *insert_mark(struct br_config *config, const char *path, const char *extension,
                               const char *mark) {
    return br__config_printf(config, "%.*s%s%s", (int)(extension - path), path, mark, extension);
}

/* A copy with the shard's number, if there is one. NULL passes through. */
static const char *output_name(struct br_config *config, const char *path) {
    const struct br_shard *shard = &config->own.shard;
    if (!path || !shard->count || br__draft_is_stream(path))
        return br__config_copy(config, path);
    return insert_mark(config, path, br__path_extension(path),
                       br__config_printf(config, BR_SHARD_MARK "%u", shard->number));
}

/* The spools go beside the first output that is a file, since /tmp may be small or be memory. */
static struct br_error *own_output(struct br_config *config, const char *path,
                                   enum br_own_role role) {
    if (!path || br__draft_is_stream(path))
        return NULL;
    if (!config->spool_folder) {
        char *resolved = br__path_resolve(path);
        char *folder = resolved ? br__path_folder(resolved) : NULL;
        config->spool_folder = br__config_copy(config, folder);
        free(folder);
        free(resolved);
    }
    return br__own_paths_add(&config->own, path, role);
}

/* Fills in {date} and {time}. What the name gives at other times gets the role `earlier`. */
static struct br_error *own_dated_output(struct br_config *config, const char **path,
                                         enum br_own_role role, enum br_own_role earlier) {
    const char *pattern = *path;
    if (!pattern || !br__dated_has_stamp(pattern))
        return own_output(config, pattern, role);
    struct br_buf dated = {0};
    br__dated_add(&dated, pattern, config->started);
    *path = br__config_keep(config, &dated);
    struct br_error *err = own_output(config, *path, role);
    return err ? err : br__own_paths_add(&config->own, pattern, earlier);
}

static struct br_error *name_reports(struct br_config *config,
                                     const struct br_job_options *options) {
    enum br_own_role role = options->reports_are_default ? BR_OWN_DEFAULT_OUTPUT : BR_OWN_OUTPUT;
    config->reports = br__config_copy_all(config, options->reports);
    const char **paths = (const char **)config->reports.items;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < config->reports.count; i++) {
        paths[i] = output_name(config, paths[i]);
        err = own_dated_output(config, &paths[i], role, BR_OWN_EARLIER_REPORT);
    }
    return err;
}

static struct br_error *name_list(struct br_config *config, enum br_list_kind kind,
                                  const char *path) {
    struct br_list_paths *paths = &config->lists.paths[kind];
    paths->whole = path;
    if (path && !br__draft_is_stream(path))
        paths->partial = insert_mark(config, path, br__output_extension(path), ".partial");
    struct br_error *err =
        own_dated_output(config, &paths->whole, BR_OWN_OUTPUT, BR_OWN_EARLIER_LIST);
    if (err)
        return err;
    return own_dated_output(config, &paths->partial, BR_OWN_OUTPUT, BR_OWN_EARLIER_LIST);
}

static struct br_error *name_lists(struct br_config *config, const struct br_job_options *options) {
    config->lists = (struct br_list_settings){.hold_records = options->records,
                                              .null_separated = options->null_separated,
                                              .urls_are_private = br__options_sign_in(options),
                                              .reader = &config->reader,
                                              .sources = config->sources.named,
                                              .callbacks = &config->callbacks};
    config->lists.picks = br__config_copy_all(config, options->picks);
    const char *failed = output_name(config, options->failed_to);
    struct br_error *err = name_list(config, BR_LIST_GOOD, output_name(config, options->good_to));
    if (!err)
        err = name_list(config, BR_LIST_RESULTS, output_name(config, options->results_to));
    if (!err)
        err = name_list(config, BR_LIST_FAILED, failed);
    if (err || !failed || !options->post || br__draft_is_stream(failed))
        return err;
    const char *extension = br__path_extension(failed);
    err = name_list(config, BR_LIST_UNCONFIRMED,
                    insert_mark(config, failed, extension, ".unconfirmed"));
    if (err)
        return err;
    return name_list(config, BR_LIST_DUPLICATE,
                     insert_mark(config, failed, extension, ".duplicate"));
}

/* Standard output or error may have been redirected into a source folder. */
static void own_redirections(struct br_config *config) {
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        const char *name = fd == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr";
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            br_error_free(br__own_paths_add(&config->own, name, BR_OWN_DEFAULT_OUTPUT));
    }
}

static bool has_journal(const struct br_config *config, const struct br_job_options *options) {
    if (options->resume || options->post)
        return true;
    if (options->merge || options->dry_run)
        return false;
    bool acts = config->action != BR_ACTION_CHECK || options->move_good || options->move_failed;
    return options->journal || (acts && options->reports.count);
}

/* It is named after the report with {date} and {time} left as they are, so that it stays put. */
static const char *default_journal(struct br_config *config, const struct br_strings *reports,
                                   enum br_action action) {
    const char *report = NULL;
    for (size_t i = 0; !report && i < reports->count; i++)
        if (!br__draft_is_stream(reports->items[i]))
            report = reports->items[i];
    report = output_name(config, report ? report : BR_DEFAULT_REPORT);
    return br__config_printf(config, "%.*s.%s.journal",
                             (int)(br__output_extension(report) - report), report,
                             br__action_name(action));
}

const char *br__action_name(enum br_action action) {
    static const char *const names[] = {[BR_ACTION_CHECK] = "check",
                                        [BR_ACTION_SAVE] = "save",
                                        [BR_ACTION_COMMAND] = "command",
                                        [BR_ACTION_POST] = "post"};
    return names[action];
}

/* The journals that other kinds of run leave beside the same report are no items either. */
static struct br_error *name_journal(struct br_config *config,
                                     const struct br_job_options *options) {
    const char *path = output_name(config, options->journal);
    struct br_error *err = path ? br__own_paths_add(&config->own, path, BR_OWN_OUTPUT) : NULL;
    for (enum br_action action = 0; !err && action <= BR_ACTION_POST; action++) {
        const char *usual = default_journal(config, &options->reports, action);
        br_error_free(br__own_paths_add(&config->own, usual, BR_OWN_DEFAULT_OUTPUT));
        if (action == config->action && !path)
            path = usual;
    }
    config->journal.path = has_journal(config, options) ? path : NULL;
    return err;
}

/* Two options may name the same folder. */
static struct br_error *own_folder(struct br_config *config, const char *path) {
    if (strstr(path, "{date}") || strstr(path, "{time}"))
        return br_error_new(BR_USAGE,
                            "{date} and {time} are filled in only in the name of a report, list or "
                            "trace, not in the folder '%s'",
                            path);
    if (br__own_paths_role(&config->own, path, true) == BR_OWN_OUTPUT)
        return NULL;
    return br__own_paths_add(&config->own, path, BR_OWN_OUTPUT);
}

static struct br_error *own_folders(struct br_config *config,
                                    const struct br_job_options *options) {
    const char *const folders[] = {options->move_good, options->move_failed, options->save};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < BR_COUNT(folders); i++)
        err = folders[i] ? own_folder(config, folders[i]) : NULL;
    return err;
}

struct br_error *br__config_name_outputs(struct br_config *config,
                                         const struct br_job_options *options) {
    config->trace = output_name(config, options->trace);
    config->started = time(NULL);
    struct br_error *err = NULL;
    if (options->job_file)
        err = br__own_paths_add(&config->own, options->job_file, BR_OWN_SETTING);
    if (!err)
        err = name_reports(config, options);
    if (!err)
        err = name_lists(config, options);
    if (!err)
        err = own_dated_output(config, &config->trace, BR_OWN_OUTPUT, BR_OWN_EARLIER_REPORT);
    own_redirections(config);
    if (!err)
        err = name_journal(config, options);
    return err ? err : own_folders(config, options);
}
