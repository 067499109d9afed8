#include "step/command/invocation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static bool has_placeholder(const struct br_command_settings *settings,
                            struct br_subject *subject) {
    for (size_t i = 0; i < settings->words.count; i++)
        if (br__template_refers_to(settings->words.items[i], subject))
            return true;
    return settings->shell && br__template_refers_to(settings->shell, subject);
}

static bool is_whole_number(const char *text) {
    text += *text == '-';
    return *text && (*text != '0' || !text[1]) && !text[strspn(text, "0123456789")];
}

static void add_shell_words(struct br_buf *words, const char *script) {
    br__buf_printf(words, "sh%c-c%c%s%csh%c", 0, 0, script, 0, 0);
}

static struct br_error *add_script_words(struct br_buf *words, const struct br_script *script,
                                         struct br_subject *subject) {
    add_shell_words(words, script->text.data);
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
    struct br_error *err = br__command_refuse_inner_script(command, subject, BR_TEMPLATE);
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

static struct br_error *fill_for_one(struct br_invocation *invocation,
                                     const struct br_command_template *template,
                                     const struct br_command_run *run) {
    const struct br_item *item = run->items[0];
    struct br_subject subject = br__command_subject(template->settings, item);
    subject.out = run->out;
    struct br_error *err = add_words(&invocation->words, template, &subject);
    if (item->kind == BR_ITEM_RECORD && !has_placeholder(template->settings, &subject))
        br__buf_printf(&invocation->input, "%s\n", br__item_json(item, &(size_t){0}));
    br__subject_release(&subject);
    return err;
}

static struct br_error *add_batch_words(struct br_buf *words,
                                        const struct br_command_template *template,
                                        const struct br_command_run *run) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < run->count; i++)
        err = br__command_template_add_batch_word(words, template, run->items[i]);
    return err;
}

static struct br_error *fill_for_batch(struct br_invocation *invocation,
                                       const struct br_command_template *template,
                                       const struct br_command_run *run) {
    const struct br_command_settings *settings = template->settings;
    struct br_subject any = br__command_subject(settings, NULL);
    struct br_buf *words = &invocation->words;
    struct br_error *err = NULL;
    bool appends = template->batch_word;
    if (settings->shell)
        add_shell_words(words, template->script.text.data);
    for (size_t i = 0; !err && i < settings->words.count; i++) {
        if (settings->words.items[i] == template->batch_word) {
            err = add_batch_words(words, template, run);
            appends = false;
        } else {
            err = br__template_fill(words, settings->words.items[i], &any, BR_STARTING_WORD);
            br__buf_add_char(words, '\0');
        }
    }
    for (size_t i = 0; !template->batch_word && i < run->count; i++) {
        br__item_add_json_line(&invocation->input, run->items[i]);
        br__buf_add_char(&invocation->input, '\n');
    }
    return err || !appends ? err : add_batch_words(words, template, run);
}

static void add_variables(struct br_buf *words, const struct br_command_template *template,
                          const struct br_command_run *run) {
    const struct br_item *item = run->items[0];
    if (!template->settings->groups->is_batched)
        br__buf_printf(words, "BATCHRUN_ITEM=%s%cBATCHRUN_INDEX=%" PRIu64 "%c", item->name, 0,
                       item->outcome.index, 0);
    br__buf_printf(words, "BATCHRUN_ATTEMPT=%u%cTRACEPARENT=", run->attempt, 0);
    br__trace_add_parent(words, template->trace, item->outcome.index, run->attempt);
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
                                     const struct br_command_run *run) {
    struct br_error *err = template->settings->groups->is_batched
                               ? fill_for_batch(invocation, template, run)
                               : fill_for_one(invocation, template, run);
    size_t variables_start = invocation->words.length;
    add_variables(&invocation->words, template, run);
    if (err || (err = point_at_words(invocation, variables_start, &template->environment)))
        return err;
    invocation->program = template->program ? template->program : invocation->arguments[0];
    return br__buf_error(&invocation->input);
}

struct br_error *br__invocation_make_plain(struct br_invocation *invocation,
                                           const struct br_command_template *template) {
    const struct br_command_settings *settings = template->settings;
    struct br_buf *words = &invocation->words;
    if (settings->shell)
        add_shell_words(words, settings->shell);
    for (size_t i = 0; i < settings->words.count; i++)
        br__buf_add(words, settings->words.items[i], strlen(settings->words.items[i]) + 1);
    size_t variables_start = words->length;
    br__buf_printf(words, "BATCHRUN_WORKER=1%c", 0);
    invocation->program = template->program;
    return point_at_words(invocation, variables_start, &template->environment);
}

static void add_input_plan(struct br_buf *line, const struct br_buf *input) {
    char *text = input->failed ? NULL : strndup(input->data, input->length - 1);
    br__buf_add_text(line, "printf '%s\\n' ");
    br__text_add_shell(line, text ? text : "");
    br__buf_add_text(line, " | ");
    line->failed |= !text;
    free(text);
}

void br__invocation_add_line(struct br_buf *line, const struct br_invocation *invocation) {
    if (invocation->input.length)
        add_input_plan(line, &invocation->input);
    for (char **word = invocation->arguments; *word; word++) {
        br__buf_add_text(line, word == invocation->arguments ? "" : " ");
        br__text_add_shell(line, *word);
    }
}

void br__invocation_plan(const struct br_invocation *invocation, struct br_item *item) {
    struct br_buf line = {0};
    br__invocation_add_line(&line, invocation);
    br__item_plan(item, br__buf_text(&line));
    br__buf_release(&line);
}

void br__invocation_release(struct br_invocation *invocation) {
    free(invocation->arguments);
    br__buf_release(&invocation->words);
    br__buf_release(&invocation->input);
    *invocation = (struct br_invocation){0};
}
