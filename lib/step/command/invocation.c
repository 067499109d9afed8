#include "step/command/invocation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

#define SHELL "/bin/sh"

static const char *const own_variables[] = {
    "BATCHRUN_ITEM=", "BATCHRUN_INDEX=", "BATCHRUN_ATTEMPT=", "TRACEPARENT="};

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

static struct br_error *refuse_inner_script(const struct br_strings *command,
                                            struct br_subject *subject, enum br_code code) {
    const char *script = find_script(command);
    if (!script || !br__template_refers_to(script, subject))
        return NULL;
    return br_error_new(code, "a placeholder in the script of `sh -c` would let an item run as "
                              "code; give the script to --shell instead");
}

static bool has_placeholder(const struct br_command_settings *settings,
                            struct br_subject *subject) {
    for (size_t i = 0; i < settings->words.count; i++)
        if (br__template_refers_to(settings->words.items[i], subject))
            return true;
    return settings->shell && br__template_refers_to(settings->shell, subject);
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
    struct br_subject any = {.is_record = settings->has_fields};
    if (settings->shell) {
        struct br_error *err =
            br__script_prepare(&template->script, settings->shell, &any, !settings->has_fields);
        return err ? err : find_program(SHELL, &template->program);
    }
    struct br_error *err = refuse_inner_script(&settings->words, &any, BR_USAGE);
    if (err || br__template_refers_to(settings->words.items[0], &any))
        return err;
    return find_program(settings->words.items[0], &template->program);
}

void br__command_template_release(struct br_command_template *template) {
    br__script_release(&template->script);
    br__buf_release(&template->environment);
    free(template->program);
}

static bool is_whole_number(const char *text) {
    text += *text == '-';
    return *text && (*text != '0' || !text[1]) && !text[strspn(text, "0123456789")];
}

static struct br_error *add_script_words(struct br_buf *words, const struct br_script *script,
                                         struct br_subject *subject) {
    br__buf_printf(words, "sh%c-c%c%s%csh%c", 0, 0, script->text.data, 0, 0);
    const struct br_parameter *parameters = (void *)script->parameters.data;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < script->parameters.length / sizeof *parameters; i++) {
        size_t start = words->length;
        err = br__template_add_value(words, &parameters[i].piece, subject, parameters[i].place);
        if (!err && parameters[i].in_arithmetic && !is_whole_number(br__buf_text(words) + start))
            err = br_error_new(
                BR_TEMPLATE,
                "a placeholder in $((...)) must be a whole number with no leading zero");
        br__buf_add_char(words, '\0');
    }
    return err;
}

static struct br_error *add_command_words(struct br_buf *words,
                                          const struct br_command_template *template,
                                          struct br_subject *subject) {
    const struct br_strings *command = &template->settings->words;
    bool appends =
        subject->item->kind != BR_ITEM_RECORD && !has_placeholder(template->settings, subject);
    struct br_error *err = refuse_inner_script(command, subject, BR_TEMPLATE);
    for (size_t i = 0; !err && i < command->count + appends; i++) {
        err = br__template_fill(words, i < command->count ? command->items[i] : "{}", subject,
                                BR_STARTING_WORD);
        br__buf_add_char(words, '\0');
    }
    return err;
}

static struct br_error *add_words(struct br_buf *words, const struct br_command_template *template,
                                  struct br_subject *subject) {
    const char *source = template->settings->shell;
    if (!source)
        return add_command_words(words, template, subject);
    if (subject->item->kind != BR_ITEM_RECORD)
        return add_script_words(words, &template->script, subject);
    struct br_script script = {0};
    struct br_error *err = br__script_prepare(&script, source, subject, false);
    if (!err)
        err = add_script_words(words, &script, subject);
    else if (err->code == BR_USAGE)
        err->code = BR_TEMPLATE; /* it was fine until this record's fields were known */
    br__script_release(&script);
    return err;
}

static void add_variables(struct br_buf *words, const struct br_trace *trace,
                          const struct br_item *item, unsigned attempt) {
    br__buf_printf(words, "%s%s%c%s%" PRIu64 "%c%s%u%c%s", own_variables[0], item->name, 0,
                   own_variables[1], item->outcome.index, 0, own_variables[2], attempt, 0,
                   own_variables[3]);
    br__trace_add_parent(words, trace, item->outcome.index, attempt);
    br__buf_add_char(words, '\0');
}

/* One array holds the arguments, a NULL, our variables, the inherited ones and another NULL. */
static struct br_error *point_at_words(struct br_invocation *invocation, size_t variables_start,
                                       const struct br_buf *inherited) {
    struct br_buf pointers = {0}, *words = &invocation->words;
    size_t environment = 0;
    for (char *word = words->data; !words->failed && word < words->data + words->length;
         word += strlen(word) + 1) {
        if (word == words->data + variables_start) {
            br__buf_add(&pointers, &(char *){NULL}, sizeof word);
            environment = pointers.length / sizeof word;
        }
        br__buf_add(&pointers, &word, sizeof word);
    }
    br__buf_add(&pointers, inherited->data, inherited->length);
    br__buf_add(&pointers, &(char *){NULL}, sizeof(char *));
    invocation->arguments = (void *)pointers.data;
    if (words->failed || pointers.failed)
        return br_error_no_memory();
    invocation->environment = invocation->arguments + environment;
    return NULL;
}

struct br_error *br__invocation_make(struct br_invocation *invocation,
                                     const struct br_command_template *template,
                                     const struct br_item *item, unsigned attempt) {
    const struct br_command_settings *settings = template->settings;
    struct br_subject subject = {.item = item, .for_show = settings->dry_run};
    struct br_buf *words = &invocation->words;
    struct br_error *err = add_words(words, template, &subject);
    if (item->kind == BR_ITEM_RECORD && !has_placeholder(settings, &subject))
        invocation->input = br__item_json(item, &(size_t){0});
    br__subject_release(&subject);
    size_t variables_start = words->length;
    add_variables(words, template->trace, item, attempt);
    if (err || (err = point_at_words(invocation, variables_start, &template->environment)))
        return err;
    invocation->program = template->program ? template->program : invocation->arguments[0];
    return NULL;
}

void br__invocation_plan(const struct br_invocation *invocation, struct br_item *item) {
    struct br_buf line = {0};
    if (invocation->input) {
        br__buf_add_text(&line, "printf '%s\\n' ");
        br__text_add_shell(&line, invocation->input);
        br__buf_add_text(&line, " | ");
    }
    for (char **word = invocation->arguments; *word; word++) {
        br__buf_add_text(&line, word == invocation->arguments ? "" : " ");
        br__text_add_shell(&line, *word);
    }
    br__item_plan(item, br__buf_text(&line));
    br__buf_release(&line);
}

void br__invocation_release(struct br_invocation *invocation) {
    free(invocation->arguments);
    br__buf_release(&invocation->words);
    *invocation = (struct br_invocation){0};
}
