#include "step/command/header_command.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "step/command/process.h"
#include "step/secrets.h"

enum { TIMEOUT_MS = 60 * 1000, LONGEST_COMPLAINT = 300 };

struct header_command {
    struct br_header_source source;
    struct br_step_host *host;
    const char *script;
    struct br_spawner spawner;
    struct br_workers *workers;
    struct br_listener on_cancel, on_hurry;
    struct br_waiter waiter;
};

static void free_headers(void *headers) {
    br__headers_release(headers);
    free(headers);
}

/* Quotes the last line of standard error, where a script may have traced what it printed. */
static struct br_error *explain_exit(struct br_process_end *end) {
    struct br_buf *said = &end->output[1].tail, *printed = &end->output[0].tail;
    br__secrets_hide_words(said, br__buf_text(printed));
    while (said->length && said->data[said->length - 1] == '\n')
        said->length--;
    const char *text = br__buf_text(said), *line_end = strrchr(text, '\n');
    const char *line = line_end ? line_end + 1 : text;
    int length = (int)br__utf8_clip(line, strlen(line), LONGEST_COMPLAINT);
    return br_error_new(BR_EXIT, "exit %d%s%.*s", end->exit, length ? ": " : "", length, line);
}

static struct br_error *judge_end(struct br_process_end *end) {
    if (end->cause == BR_ENDED_BY_STOP)
        return br_error_new(BR_CANCELLED, "the run was stopped");
    if (end->cause == BR_ENDED_BY_TIMEOUT)
        return br_error_new(BR_EXIT, "it took more than %s", br__text_duration(TIMEOUT_MS).text);
    if (end->signal)
        return br_error_new(BR_SIGNAL, "it was killed by signal %d", end->signal);
    if (end->exit)
        return explain_exit(end);
    return end->output[0].filed ? br_error_new(BR_TOO_LARGE, "it printed too much") : NULL;
}

static struct br_error *take_output(const struct br_buf *output, void **value) {
    struct br_headers *headers = *value = calloc(1, sizeof *headers);
    if (!headers)
        return br_error_no_memory();
    struct br_error *err = br__headers_add_lines(headers, output->data, output->length);
    if (!err && !headers->first)
        err = br_error_new(BR_EXIT, "it printed no header");
    if (err && err->code == BR_USAGE)
        err->code = BR_SYNTAX;
    return err;
}

static struct br_error *run_script(struct br_worker *worker, void *user, void **value) {
    (void)worker;
    struct header_command *command = user;
    char *arguments[] = {(char[]){"sh"}, (char[]){"-c"}, (char *)command->script, NULL};
    const struct br_invocation invocation = {
        .program = "/bin/sh", .arguments = arguments, .environment = environ};
    struct br_process_end end = {0};
    struct br_error *err = br__process_run(&command->spawner, &invocation, &end);
    if (!err)
        err = judge_end(&end);
    if (!err)
        err = take_output(&end.output[0].tail, value);
    br__process_end_release(&end);
    return br_error_wrap(err, "--header-command failed");
}

static void on_settled(struct br_promise *settled, void *user) {
    struct br_step_host *host = ((struct header_command *)user)->host;
    const struct br_error *error = br_promise_error(settled);
    if (error && error->code != BR_CANCELLED)
        host->fail(host, br_error_ref(error));
}

static void on_cancel(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_stop(user);
}

static void on_hurry(const struct br_error *reason, void *user) {
    (void)reason;
    br__spawner_hurry(user);
}

/* The call has no signal, so that its thread is never abandoned. The spawner ends the script. */
static struct br_promise *fetch(struct br_header_source *source) {
    struct header_command *command = BR_CONTAINER(source, struct header_command, source);
    struct br_step_host *host = command->host;
    br_listener_stop(&command->on_cancel);
    br_signal_listen(br_pool_cancelling(host->pool), &command->on_cancel, on_cancel,
                     &command->spawner);
    const struct br_call call = {.run = run_script, .destroy = free_headers, .user = command};
    struct br_promise *promise = br_workers_call(command->workers, &call);
    br_promise_await(br_promise_ref(promise), &command->waiter, on_settled, command);
    return promise;
}

struct br_error *br__header_command_new(struct br_step_host *host, const char *script,
                                        struct br_header_source **out) {
    struct header_command *command = malloc(sizeof *command);
    if (!command)
        return br_error_no_memory();
    *command = (struct header_command){.source.fetch = fetch, .host = host, .script = script};
    *out = &command->source;
    struct br_error *err = br__spawner_open(&command->spawner, TIMEOUT_MS, NULL);
    if (err)
        return err;
    br_signal_listen(host->hurry, &command->on_hurry, on_hurry, &command->spawner);
    return br_workers_new(host->runtime, &(struct br_workers_options){0}, &command->workers);
}

void br__header_command_free(struct br_header_source *source) {
    if (!source)
        return;
    struct header_command *command = BR_CONTAINER(source, struct header_command, source);
    br_listener_stop(&command->on_cancel);
    br_listener_stop(&command->on_hurry);
    br_workers_free(command->workers);
    br__spawner_close(&command->spawner);
    free(command);
}
