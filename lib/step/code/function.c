/* The caller's C function, for each file or record. */
#include <stdlib.h>

#include "format/json/json_buffer.h"
#include "format/json/json_write.h"
#include "item/pick.h"
#include "step/code/attempts.h"
#include "stream/whole_file.h"

enum { KEPT_BETWEEN_FILES = 1024 * 1024 };

/* What the threads use. It may outlive the step. */
struct function {
    const struct br_code_settings *settings;
    struct br_budget *budget;
    bool has_job_run;
};

struct function_step {
    struct br_step step;
    struct br_step_host *host;
    struct function *function;
    struct br_attempts *attempts;
};

struct call {
    struct br_input input;
    struct br_attempt *attempt;
    const struct br_code_settings *settings;
};

/* Zero it to start. */
struct parsed {
    struct br_buf text;
    struct br_tree tree;
};

static struct br_error *parse(struct parsed *parsed, const char *json, const char *what) {
    br__buf_add_text(&parsed->text, json);
    size_t end = 0;
    enum br_json_fault fault = br__json_parse_buffer(&parsed->text, &parsed->tree, &end);
    if (fault == BR_JSON_NO_MEMORY)
        return br_error_no_memory();
    if (fault)
        return br_error_new(BR_SYNTAX, "the step's %s stops being JSON after %zu bytes", what, end);
    return NULL;
}

static void release_parsed(struct parsed *parsed) {
    br__tree_release(&parsed->tree);
    br__buf_release(&parsed->text);
}

/* A caller that ignores the error must not get a good item. */
static struct br_error *remember(struct br_attempt *attempt, struct br_error *err) {
    if (err && !attempt->error)
        attempt->error = br_error_ref(err);
    return err;
}

struct br_error *br_input_replace_record(struct br_input *input, const char *json) {
    struct br_attempt *attempt = BR_CONTAINER(input, struct call, input)->attempt;
    if (!input->is_record)
        return remember(attempt, br_error_new(BR_UNSUPPORTED, "a file has no record to replace"));
    struct parsed parsed = {0};
    struct br_error *err = parse(&parsed, json, "record");
    br__buf_clear(&attempt->record);
    if (!err)
        br__json_write(&attempt->record, parsed.tree.values);
    release_parsed(&parsed);
    return remember(attempt, err ? err : br__buf_error(&attempt->record));
}

struct br_error *br_input_attach_result(struct br_input *input, const char *json) {
    struct call *call = BR_CONTAINER(input, struct call, input);
    struct br_buf *picked = &call->attempt->picked;
    struct parsed parsed = {0};
    struct br_error *err = parse(&parsed, json, "result");
    br__buf_clear(picked);
    if (!err && call->settings->picks.count)
        br__picks_write(picked, &call->settings->picks, parsed.tree.values);
    else if (!err && parsed.tree.values->type == BR_OBJECT)
        br__picks_write_all(picked, parsed.tree.values);
    else if (!err)
        err = br_error_new(BR_SYNTAX, "the step's result is not a JSON object");
    release_parsed(&parsed);
    return remember(call->attempt, err ? err : br__buf_error(picked));
}

/* No item can have the code `usage`. */
static struct br_error *as_outcome(struct br_error *err) {
    if (!err || err->code < BR_USAGE)
        return err;
    char *text = br_error_text(err);
    br_error_free(err);
    err = text ? br_error_new(BR_REJECTED_ITEM, "%s", text) : br_error_no_memory();
    free(text);
    return err;
}

static void call_function(struct call *call) {
    const struct br_step_options *step = &call->settings->function;
    struct br_error *err = as_outcome(step->run(&call->input, step->user));
    if (!err)
        return;
    br_error_free(call->attempt->error);
    call->attempt->error = err;
}

static void free_content(void *content) {
    br__buf_release(content);
    free(content);
}

static struct br_error *read_content(struct call *call, struct br_loan *loan,
                                     struct br_buf *content) {
    const struct br_item *item = call->attempt->items[0];
    const struct br_whole_file file = {.path = item->name,
                                       .max_size = call->settings->max_size,
                                       .loan = loan,
                                       .worker = call->input.worker};
    struct br_error *err = br__whole_file_read(&file, content, &call->attempt->stamp);
    /* The function must get the bytes that an earlier step has checked. */
    if (!err && item->stamp.inode)
        err = br__file_check_still(item->name, &item->stamp);
    if (err)
        call->attempt->stamp = (struct br_stamp){0};
    return err;
}

static void call_on_file(struct call *call, struct br_budget *budget) {
    void **local = br_worker_local(call->input.worker);
    struct br_buf *content = *local ? *local : (*local = calloc(1, sizeof *content));
    struct br_loan loan = {.budget = budget};
    call->attempt->error = content ? read_content(call, &loan, content) : br_error_no_memory();
    if (content && !call->attempt->error) {
        call->input.bytes = br__buf_text(content);
        call->input.length = content->length;
        call_function(call);
    }
    if (content && content->capacity > KEPT_BETWEEN_FILES)
        br__buf_release(content);
    br__loan_return(&loan);
}

static void run(void *state, struct br_attempt *attempt, struct br_worker *worker) {
    const struct function *function = state;
    const struct br_item *item = attempt->items[0];
    struct call call = {.input = {.item = item->name,
                                  .index = item->outcome.index,
                                  .attempt = attempt->number,
                                  .is_record = item->kind == BR_ITEM_RECORD,
                                  .worker = worker},
                        .attempt = attempt,
                        .settings = function->settings};
    if (call.input.is_record) {
        call.input.bytes = br__item_json(item, &call.input.length);
        call_function(&call);
    } else {
        call_on_file(&call, function->budget);
    }
    const struct br_error *error = attempt->error;
    attempt->may_repeat = error && error->retryable && error->code != BR_CHANGED;
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    struct function_step *self = BR_CONTAINER(step, struct function_step, step);
    if (!self->function->settings->dry_run) {
        br__attempts_take(self->attempts, items, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        br__item_plan(items[i], "# the job's own step");
        self->host->pass(self->host, items[i]);
    }
}

static struct br_promise *drain(struct br_step *step) {
    BR_CONTAINER(step, struct function_step, step)->function->has_job_run = true;
    return NULL;
}

static struct br_running longest(struct br_step *step) {
    return br__attempts_longest(BR_CONTAINER(step, struct function_step, step)->attempts);
}

static unsigned peak(struct br_step *step) {
    struct function_step *self = BR_CONTAINER(step, struct function_step, step);
    return br_workers_peak(br__attempts_threads(self->attempts));
}

static void free_function(void *state) {
    struct function *function = state;
    const struct br_step_options *step = &function->settings->function;
    if (function->has_job_run && step->release)
        step->release(step->user);
    free(function);
}

static void free_step(struct br_step *step) {
    struct function_step *self = BR_CONTAINER(step, struct function_step, step);
    br__attempts_free(self->attempts);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    struct function_step *self = malloc(sizeof *self);
    struct function *function = self ? malloc(sizeof *function) : NULL;
    if (!function) {
        free(self);
        return br_error_no_memory();
    }
    *function = (struct function){.settings = settings, .budget = &host->run->budget};
    *self = (struct function_step){
        .step = {.take = take, .drain = drain, .peak = peak, .longest = longest, .free = free_step},
        .host = host,
        .function = function};
    *out = &self->step;
    const struct br_code_work work = {.name = "step",
                                      .settings = settings,
                                      .run = run,
                                      .free_local = free_content,
                                      .state = function,
                                      .free_state = free_function};
    return br__attempts_new(host, limit, &work, &self->attempts);
}

const struct br_step_kind br__function_step = {.open = open_step,
                                               .least_limit = 1,
                                               .scales_with_cpus = true,
                                               .has_thread_per_slot = true,
                                               .descriptors = 1};
