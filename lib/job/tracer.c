/*
 * Each stay of an item in a step has a context. Work on a named set of workers, and a scope of the
 * kind "request", is an attempt of the item in whose context it happens; any gap before it is a
 * wait.
 */
#include "job/tracer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/draft.h"
#include "base/text.h"

enum { MOST_STEPS = 8, SLOTS_PER_STEP = 10000000 };

struct stay {
    uint64_t index, idle_since_ns;
    unsigned attempts;
    char name[];
};

/* A slot for requests, which have no thread to be told apart by. */
struct lane {
    uint64_t scope, started_ns; /* scope 0: free */
    struct stay *stay;
};

struct br_tracer {
    struct br_runtime *runtime;
    const struct br_plan *plan;
    struct br_hooks earlier_hooks;
    struct br_draft draft;
    uint64_t started_ns, wait_count;
    struct br_buf lanes;
    struct track_group {
        const char *step;
        unsigned named_slots;
    } groups[MOST_STEPS];
};

static const char stay_key = 0;

static void open_event(struct br_tracer *tracer, char phase, const char *name, unsigned track,
                       uint64_t at_ns) {
    struct br_buf *out = &tracer->draft.pending;
    br__buf_printf(out, ",\n{\"ph\": \"%c\", \"pid\": 1, \"tid\": %u, \"name\": ", phase, track);
    br__text_add_json(out, name, strlen(name));
    br__buf_add_text(out, ", \"ts\": ");
    br__buf_add_thousandths(out, at_ns - tracer->started_ns);
}

static unsigned track_of(struct br_tracer *tracer, const char *step, unsigned slot) {
    struct track_group *group = tracer->groups;
    while (group->step && strcmp(group->step, step) != 0 && group + 1 < tracer->groups + MOST_STEPS)
        group++;
    group->step = step;
    unsigned first = (unsigned)(group - tracer->groups) * SLOTS_PER_STEP + 1;
    for (; group->named_slots <= slot; group->named_slots++) {
        open_event(tracer, 'M', "thread_name", first + group->named_slots, tracer->started_ns);
        br__buf_printf(&tracer->draft.pending, ", \"args\": {\"name\": \"%s %u\"}}", step,
                       group->named_slots + 1);
    }
    return first + slot;
}

static void add_attempt(struct br_tracer *tracer, struct stay *stay, const char *step,
                        unsigned slot, uint64_t started_ns, uint64_t ended_ns) {
    struct br_buf *out = &tracer->draft.pending;
    unsigned track = track_of(tracer, step, slot), attempt = ++stay->attempts;
    tracer->wait_count++;
    for (int end = 0; end < 2; end++) {
        open_event(tracer, end ? 'e' : 'b', attempt > 1 ? "wait to retry" : "wait for a slot",
                   track, end ? started_ns : stay->idle_since_ns);
        br__buf_printf(
            out, ", \"cat\": \"wait\", \"id\": %" PRIu64 ", \"args\": {\"index\": %" PRIu64 "}}",
            tracer->wait_count, stay->index);
    }
    open_event(tracer, 'X', stay->name, track, started_ns);
    br__buf_add_text(out, ", \"dur\": ");
    br__buf_add_thousandths(out, ended_ns - started_ns);
    const struct br_trace *trace = &tracer->plan->trace;
    br__buf_printf(out,
                   ", \"cat\": \"%s\", \"args\": {\"index\": %" PRIu64
                   ", \"attempt\": %u, \"trace_id\": \"%s\", \"span_id\": \"%016" PRIx64 "\"}}",
                   step, stay->index, attempt, trace->id,
                   br__trace_span(trace, stay->index, attempt));
    stay->idle_since_ns = ended_ns;
    br__draft_spill(&tracer->draft);
}

static void on_worked(const struct br_work_span *span, void *user) {
    struct stay *stay = br_context_get(&stay_key);
    if (stay)
        add_attempt(user, stay, span->workers, span->thread, span->started_ns, span->ended_ns);
}

static struct lane *lane_of(struct br_tracer *tracer, uint64_t scope) {
    struct lane *lanes = (void *)tracer->lanes.data;
    for (size_t i = 0; i < tracer->lanes.length / sizeof *lanes; i++)
        if (lanes[i].scope == scope)
            return &lanes[i];
    return NULL;
}

static void on_init(uint64_t id, uint64_t trigger_id, const char *kind, void *user) {
    (void)trigger_id;
    struct br_tracer *tracer = user;
    struct stay *stay = strcmp(kind, "request") == 0 ? br_context_get(&stay_key) : NULL;
    if (stay && !lane_of(tracer, 0))
        br__buf_extend(&tracer->lanes, tracer->lanes.length + sizeof(struct lane));
    struct lane *lane = stay ? lane_of(tracer, 0) : NULL;
    if (lane)
        *lane = (struct lane){id, uv_hrtime(), stay};
}

/* The scope still holds its context here, so the stay is alive. */
static void on_destroy(uint64_t id, void *user) {
    struct br_tracer *tracer = user;
    struct lane *lane = lane_of(tracer, id);
    if (!lane)
        return;
    add_attempt(tracer, lane->stay, "request",
                (unsigned)(lane - (struct lane *)(void *)tracer->lanes.data), lane->started_ns,
                uv_hrtime());
    lane->scope = 0;
}

struct hand_over {
    struct br_step *step;
    br_take_fn *take;
    struct br_item *item;
};

static void take_one(void *user) {
    struct hand_over *hand_over = user;
    hand_over->take(hand_over->step, &hand_over->item, 1);
}

void br__tracer_hand_on(struct br_tracer *tracer, struct br_step *step, br_take_fn *take,
                        struct br_item **items, size_t count) {
    if (!tracer)
        take(step, items, count);
    for (size_t i = 0; tracer && i < count; i++) {
        const struct br_outcome *outcome = &items[i]->outcome;
        struct hand_over hand_over = {step, take, items[i]};
        size_t size = strlen(outcome->item) + 1;
        struct stay *stay = malloc(sizeof *stay + size);
        if (stay) {
            *stay = (struct stay){.index = outcome->index, .idle_since_ns = uv_hrtime()};
            memcpy(stay->name, outcome->item, size);
        }
        if (!stay || br_context_run(&stay_key, stay, free, take_one, &hand_over)) {
            tracer->lanes.failed = true; /* the trace would be wrong, so it is not written */
            take_one(&hand_over);
        }
    }
}

#define CANNOT_WRITE "cannot write the trace '%s'"

struct br_error *br__tracer_new(struct br_runtime *runtime, struct br_plan *plan,
                                struct br_tracer **out) {
    struct br_tracer *tracer = *out = malloc(sizeof *tracer);
    if (!tracer)
        return br_error_no_memory();
    *tracer = (struct br_tracer){.runtime = runtime,
                                 .plan = plan,
                                 .earlier_hooks = br_runtime_hooks(runtime),
                                 .started_ns = uv_hrtime()};
    if (tracer->earlier_hooks.init || tracer->earlier_hooks.unhandled_rejection)
        return br_error_new(BR_USAGE, "a trace needs the runtime's hooks, which are in use");
    br_runtime_set_hooks(
        runtime, &(struct br_hooks){
                     .init = on_init, .destroy = on_destroy, .worked = on_worked, .user = tracer});
    br__buf_add_text(&tracer->draft.pending,
                     "{\"traceEvents\": [\n{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", "
                     "\"args\": {\"name\": \"batchrun\"}}");
    return br_error_wrap(br__draft_open(&tracer->draft, plan->options.trace), CANNOT_WRITE,
                         plan->options.trace);
}

struct br_error *br__tracer_save(struct br_tracer *tracer) {
    if (!tracer)
        return NULL;
    br__buf_add_text(&tracer->draft.pending, "\n]}\n");
    return br_error_wrap(tracer->lanes.failed ? br_error_no_memory()
                                              : br__draft_publish(&tracer->draft),
                         CANNOT_WRITE, tracer->plan->options.trace);
}

void br__tracer_free(struct br_tracer *tracer) {
    if (!tracer)
        return;
    br_runtime_set_hooks(tracer->runtime, &tracer->earlier_hooks);
    br__draft_release(&tracer->draft);
    br__buf_release(&tracer->lanes);
    free(tracer);
}
