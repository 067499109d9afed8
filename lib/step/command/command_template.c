#include "step/command/command_template.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

#define SHELL "/bin/sh"

/* What Linux allows for one argument, and a margin for the program's path and its #! line. */
#define LONGEST_ARGUMENT (128 * BR_KIB)
#define SPARE_ROOM (16 * BR_KIB)

/* These are set for each process, and never inherited. */
static const char *const own_variables[] = {
    "BATCHRUN_ITEM=", "BATCHRUN_INDEX=", "BATCHRUN_ATTEMPT=", "BATCHRUN_WORKER=", "TRACEPARENT="};

static bool is_shell(const char *word) {
    static const char *const shells[] = {"sh",  "bash", "dash", "ash", "ksh",
                                         "zsh", "fish", "csh",  "tcsh"};
    for (size_t i = 0; i < BR_COUNT(shells); i++)
        if (strcmp(br__path_base(word), shells[i]) == 0)
            return true;
    return false;
}

/* The script of the first `sh -c` in the command, also behind `env` or `sudo`; or NULL. */
static const char *find_script(const struct br_strings *command) {
    bool after_shell = false, after_c = false;
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->items[i];
        if (after_shell && (*word == '-' || *word == '+')) {
            after_c = after_c || (word[1] != '-' && strchr(word, 'c'));
            i += word[1] != '-' && strpbrk(word, "oO"); /* "-o pipefail" takes a word */
        } else if (after_c) {
            return word;
        } else {
            after_shell = is_shell(word);
        }
    }
    return after_c ? "{}" : NULL; /* the item would be appended as the script */
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static struct br_error *find_program(const char *name, char **program) {
    struct br_buf path = {0};
    const char *folders = strchr(name, '/') ? "" : getenv("PATH");
    for (folders = folders ? folders : "/usr/bin:/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        br__buf_clear(&path);
        br__buf_add(&path, folders, length);
        br__path_add(&path, name);
        if (path.failed || is_program(br__buf_text(&path)))
            return (*program = br__buf_take(&path)) ? NULL : br_error_no_memory();
        if (!*(folders += length))
            break;
    }
    br__buf_release(&path);
    const char *why = "there is no such program";
    if (strchr(name, '/') && access(name, F_OK) == 0)
        why = "it is not an executable file";
    else if (strchr(name, ' '))
        why = "there is no such program; for a shell command line, use --shell";
    return br_error_new(BR_NOT_FOUND, "cannot run '%s': %s", name, why);
}

struct br_error *br__command_refuse_inner_script(const struct br_strings *command,
                                                 struct br_subject *subject, enum br_code code) {
    const char *script = find_script(command);
    if (!script ||
        (!br__template_refers_to(script, subject) && !br__template_has_out(script, subject)))
        return NULL;
    return br_error_new(code, "a placeholder in the script of `sh -c` would let an item run as "
                              "code; give the script to --shell instead");
}

struct br_subject br__command_subject(const struct br_command_settings *settings,
                                      const struct br_item *item) {
    return (struct br_subject){.item = item,
                               .is_record = settings->has_fields,
                               .for_show = settings->dry_run,
                               .out = settings->output ? "" : NULL};
}

static struct br_error *require_out(const struct br_command_settings *settings) {
    struct br_subject any = br__command_subject(settings, NULL);
    bool has_out = settings->shell && br__template_has_out(settings->shell, &any);
    for (size_t i = 0; i < settings->words.count; i++)
        has_out = has_out || br__template_has_out(settings->words.items[i], &any);
    if (has_out || !settings->output)
        return NULL;
    return br_error_new(BR_USAGE, "with --output, the command must write to {out}, so that only a "
                                  "finished file gets the output's name");
}

/* With two, as in `convert {} {.}.png`, one item's name would stand where another's belongs. */
static struct br_error *find_batch_word(struct br_command_template *template) {
    const struct br_strings *command = &template->settings->words;
    struct br_subject any = br__command_subject(template->settings, NULL);
    for (size_t i = 0; i < command->count; i++) {
        if (!br__template_refers_to(command->items[i], &any))
            continue;
        if (i == 0 || template->batch_word)
            return br_error_new(BR_USAGE, "with --batch, only one argument can hold placeholders; "
                                          "it is repeated for each item");
        template->batch_word = command->items[i];
    }
    if (!template->batch_word && !template->settings->has_fields)
        template->batch_word = "{}";
    return NULL;
}

static struct br_error *prepare_words(struct br_command_template *template) {
    const struct br_command_settings *settings = template->settings;
    struct br_subject any = br__command_subject(settings, NULL);
    struct br_error *err = br__command_refuse_inner_script(&settings->words, &any, BR_USAGE);
    if (!err && settings->groups->is_batched)
        err = find_batch_word(template);
    if (err || br__template_refers_to(settings->words.items[0], &any))
        return err;
    return find_program(settings->words.items[0], &template->program);
}

static struct br_error *prepare_script(struct br_command_template *template) {
    const struct br_command_settings *settings = template->settings;
    struct br_subject any = br__command_subject(settings, NULL);
    bool appends = !settings->has_fields, takes_items = false;
    struct br_error *err;
    if (settings->groups->is_batched)
        err = br__script_prepare_batch(&template->script, settings->shell, &any, appends,
                                       &takes_items);
    else
        err = br__script_prepare(&template->script, settings->shell, &any, appends);
    template->batch_word = takes_items ? "{}" : NULL;
    return err ? err : find_program(SHELL, &template->program);
}

/* Other braces are left alone, since they are common in the code that a worker is given as. */
static struct br_error *prepare_plain(struct br_command_template *template) {
    const struct br_command_settings *settings = template->settings;
    for (size_t i = 0; i < settings->words.count; i++)
        if (strcmp(settings->words.items[i], "{}") == 0)
            return br_error_new(BR_USAGE, "a --worker gets its items on standard input, so its "
                                          "command takes no {}");
    return find_program(settings->shell ? SHELL : settings->words.items[0], &template->program);
}

struct br_error *br__command_template_prepare(struct br_command_template *template,
                                              const struct br_command_settings *settings,
                                              const struct br_trace *trace) {
    template->settings = settings;
    template->trace = trace;
    for (char **variable = environ; variable && *variable; variable++) {
        bool is_own = false;
        for (size_t i = 0; !is_own && i < BR_COUNT(own_variables); i++)
            is_own = strncmp(*variable, own_variables[i], strlen(own_variables[i])) == 0;
        if (!is_own)
            br__buf_add(&template->environment, variable, sizeof *variable);
    }
    if (template->environment.failed)
        return br_error_no_memory();
    if (settings->is_worker)
        return prepare_plain(template);
    struct br_error *err = require_out(settings);
    if (err)
        return err;
    return settings->shell ? prepare_script(template) : prepare_words(template);
}

void br__command_template_release(struct br_command_template *template) {
    br__script_release(&template->script);
    br__buf_release(&template->environment);
    free(template->program);
}

static size_t room_for(const char *word) {
    return strlen(word) + 1 + sizeof word;
}

size_t br__command_template_room(const struct br_command_template *template) {
    size_t taken = SPARE_ROOM + template->script.text.length;
    for (char **variable = environ; variable && *variable; variable++)
        taken += room_for(*variable);
    for (size_t i = 0; i < template->settings->words.count; i++)
        taken += room_for(template->settings->words.items[i]);
    /* A large stack raises the limit, but the kernel stops at a few MiB. */
    size_t allowed = BR_MIN((size_t)sysconf(_SC_ARG_MAX), 2 * BR_MIB);
    return allowed > taken ? allowed - taken : 1;
}

struct br_error *br__command_template_add_batch_word(struct br_buf *words,
                                                     const struct br_command_template *template,
                                                     const struct br_item *item) {
    struct br_subject subject = br__command_subject(template->settings, item);
    struct br_error *err =
        br__template_fill(words, template->batch_word, &subject, BR_STARTING_WORD);
    br__buf_add_char(words, '\0');
    br__subject_release(&subject);
    return err;
}

struct br_error *br__command_template_measure(const struct br_command_template *template,
                                              const struct br_item *item, size_t *size) {
    struct br_buf word = {0};
    struct br_error *err =
        template->batch_word ? br__command_template_add_batch_word(&word, template, item) : NULL;
    if (!err && word.length > LONGEST_ARGUMENT)
        err = br_error_new(BR_TOO_LARGE, "is longer than the %s that an argument may be",
                           br__text_size(LONGEST_ARGUMENT).text);
    *size = word.length ? word.length + sizeof(char *) : 0;
    br__buf_release(&word);
    return err;
}
