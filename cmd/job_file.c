/*
 * A job file's keys go through the same table as the command line's options. The process then
 * moves into the file's folder, so that the job and the names of its items are the same from
 * wherever it is started.
 */
#include "job_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job_folder.h"
#include "text.h"
#include "values.h"
#include "variables.h"

struct job_file {
    struct settings *settings;
    const enum mention *mentions;
    bool has_sources, has_command; /* on the command line */
    struct settings overridden; /* gets the values that the command line replaces, to check them */
    const char *secret_source;  /* the stand-in of a secret in a source, or NULL */
};

static const struct option_row command_row = {
    .name = "command", .argument = "WORD", .set = add_text, JOB(command)};

/* Either of these on the command line takes the place of the other in the file. */
static const char *const rivals[][2] = {{"resume", "restart"},
                                        {"header-line", "no-header"},
                                        {"progress", "no-progress"},
                                        {"next", "page"},
                                        {"body", "form"}};

static const struct option_row *find_row(const char *key) {
    if (strcmp(key, sources_row.name) == 0)
        return &sources_row;
    return strcmp(key, command_row.name) == 0 ? &command_row : option_named(key);
}

static struct br_error *refuse_key(const char *key) {
    const char *const own[] = {sources_row.name, command_row.name};
    const char *closest = closest_option(key, strlen(key));
    for (size_t i = 0; i < COUNT(own); i++)
        if (br_text_typo_distance(key, strlen(key), own[i], strlen(own[i])) != SIZE_MAX)
            closest = own[i];
    if (closest)
        return br_error_new(BR_USAGE, "unknown key '%s'; did you mean '%s'?", key, closest);
    return br_error_new(BR_USAGE, "unknown key '%s'; the keys are the long options", key);
}

static bool are_rivals(const struct option_row *a, const struct option_row *b) {
    for (size_t i = 0; i < COUNT(rivals); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(a->name, rivals[i][side]) == 0 && strcmp(b->name, rivals[i][!side]) == 0)
                return true;
    return false;
}

static bool is_overridden(const struct job_file *file, const struct option_row *row) {
    if (row == &sources_row || row == option_named("from"))
        return file->has_sources;
    if (row == &command_row || row == option_named("shell"))
        return file->has_command;
    for (size_t i = 0; i < option_row_count; i++) {
        const struct option_row *other = &option_rows[i];
        if (file->mentions[i] == TURNED_OFF && other == row)
            return true;
        if (file->mentions[i] == GIVEN && (other->member == row->member || are_rivals(row, other)))
            return true;
    }
    return false;
}

/* No message quotes the value, which may be a secret. */
static struct br_error *check_type(const struct option_row *row, const struct br_setting *setting) {
    bool is_list = setting->is_in_list || setting->type == BR_SETTING_EMPTY_LIST;
    bool takes_number = row->argument && row->set != add_text && row->holds == PLAIN_VALUE;
    if (row == &command_row && !is_list)
        return br_error_new(BR_USAGE, "expected a list of words, such as [\"gzip\", \"{}\"]; "
                                      "a script goes under the key 'shell'");
    if (!row->argument && (is_list || setting->type != BR_SETTING_BOOLEAN))
        return br_error_new(BR_USAGE, "expected true or false");
    if (is_list && row->set != add_text)
        return br_error_new(BR_USAGE, "expected one value, found a list");
    if (!row->argument || setting->type == BR_SETTING_TEXT ||
        setting->type == BR_SETTING_EMPTY_LIST ||
        (takes_number && setting->type == BR_SETTING_NUMBER))
        return NULL;
    return br_error_new(BR_USAGE, "expected %stext in quotes", takes_number ? "a number or " : "");
}

static bool is_address_source(const char *text) {
    char name[128];
    const char *value = sscanf(text, "${%127[A-Za-z0-9_]", name) == 1 ? getenv(name) : NULL;
    return strstr(text, "://") || (value && strstr(value, "://"));
}

static struct br_error *fill_in(struct settings *settings, const struct option_row *row,
                                const char **text) {
    if (row->holds == AN_ADDRESS || (row == &sources_row && is_address_source(*text)))
        return fill_variables(settings, text, IN_ADDRESS);
    const char *path = option_path_in(row, *text);
    if (!path)
        return row->holds == A_HEADER ? fill_variables(settings, text, IN_HEADER) : NULL;
    if (strncmp(path, "~/", 2) == 0)
        *text = keep_text(settings, "%.*s${HOME}%s", (int)(path - *text), *text, path + 1);
    return *text ? fill_variables(settings, text, IN_PATH) : br_error_no_memory();
}

static struct br_error *set_value(struct job_file *file, const struct option_row *row,
                                  const char *value) {
    struct settings *settings = is_overridden(file, row) ? &file->overridden : file->settings;
    const struct br_secrets *secrets = &settings->job.secrets;
    size_t known_secrets = secrets->count;
    const char *text = keep_text(settings, "%s", value);
    if (!text)
        return br_error_no_memory();
    if (row == &command_row) /* whose words may be empty */
        return append_text(&settings->job.command, text);
    struct br_error *err = settings == file->settings ? fill_in(settings, row, &text) : NULL;
    if (err)
        return err;
    if (row == &sources_row && secrets->count > known_secrets)
        file->secret_source = secrets->items[known_secrets].stand_in;
    return row->set(option_member(settings, row), text);
}

static struct br_error *take_setting(const struct br_setting *setting, void *user) {
    const struct option_row *row = find_row(setting->key);
    if (!row)
        return refuse_key(setting->key);
    if (row->is_only_for_command_line)
        return br_error_new(BR_USAGE, "--%s can be given only on the command line", row->name);
    struct br_error *err = check_type(row, setting);
    bool is_off = setting->type == BR_SETTING_EMPTY_LIST ||
                  (setting->type == BR_SETTING_BOOLEAN && strcmp(setting->text, "false") == 0);
    if (!err && !is_off)
        err = set_value(user, row, setting->text);
    return br_error_wrap(err, "%s", setting->key);
}

static struct br_error *refuse_secret_for_command(const struct job_file *file) {
    const struct br_job_options *job = &file->settings->job;
    if (!file->secret_source || job->records || (!job->command.count && !job->shell))
        return NULL;
    return br_error_new(BR_USAGE,
                        "a command would get the address with %s in place of the secret; "
                        "let it read the variable itself",
                        file->secret_source);
}

struct br_error *job_file_apply(struct settings *settings, const enum mention *mentions) {
    const struct br_job_options *job = &settings->job;
    struct job_file file = {.settings = settings,
                            .mentions = mentions,
                            .has_sources = job->sources.count || job->lists.count,
                            .has_command = job->command.count || job->shell};
    const char *path = job->job_file;
    struct br_error *err = job_folder_find(settings);
    if (!err)
        err = br_settings_file_read(path, take_setting, &file);
    settings_release(&file.overridden);
    if (!err)
        err = refuse_secret_for_command(&file);
    return err ? err : job_folder_enter(settings);
}
