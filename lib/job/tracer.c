/*
 * Each visit of an item in a step has a context. Work on a named set of workers, and a scope of the
 * kind "request", is an attempt of the item in whose context it happens; any gap before it is a
 * wait.
 */
#include "job/tracer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/draft.h"
#include "base/text.h"

enum { MOST_STEPS = 8, SLOTS_PER_STEP = 10000000 };

struct visit {
    uint64_t index, idle_since_ns;
    unsigned attempts;
    char name[];
};

/* A slot for requests, which have no thread to be told apart by. */
struct lane {
    uint64_t scope, started_ns; /* scope 0: free */
    struct visit *visit;
};

struct br_tracer {
    struct br_runtime *runtime;
    const char *path;
    const struct br_trace *trace;
    struct br_hooks earlier_hooks;
    struct br_draft draft;
    uint64_t started_ns, wait_count;
    struct br_buf lanes;
    struct track_group {
        const char *step;
        unsigned named_slots;
    } groups[MOST_STEPS];
};

static const char visit_key = 0;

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

static void close_wait_event(struct br_tracer *tracer, const struct visit *visit) {
    br__buf_printf(&tracer->draft.pending,
                   ", \"cat\": \"wait\", \"id\": %" PRIu64 ", \"args\": {\"index\": %" PRIu64 "}}",
                   tracer->wait_count, visit->index);
}

static void add_attempt(struct br_tracer *tracer, struct visit *visit, const char *step,
                        unsigned slot, uint64_t started_ns, uint64_t ended_ns) {
    struct br_buf *out = &tracer->draft.pending;
    unsigned track = track_of(tracer, step, slot), attempt = ++visit->attempts;
    tracer->wait_count++;
    const char *wait = attempt > 1 ? "wait to retry" : "wait for a slot";
    open_event(tracer, 'b', wait, track, visit->idle_since_ns);
    close_wait_event(tracer, visit);
    open_event(tracer, 'e', wait, track, started_ns);
    close_wait_event(tracer, visit);
    open_event(tracer, 'X', visit->name, track, started_ns);
    br__buf_add_text(out, ", \"dur\": ");
    br__buf_add_thousandths(out, ended_ns - started_ns);
    const struct br_trace *trace = tracer->trace;
    br__buf_printf(out,
                   ", \"cat\": \"%s\", \"args\": {\"index\": %" PRIu64
                   ", \"attempt\": %u, \"trace_id\": \"%s\", \"span_id\": \"%016" PRIx64 "\"}}",
                   step, visit->index, attempt, trace->id,
                   br__trace_span(trace, visit->index, attempt));
    visit->idle_since_ns = ended_ns;
    br__draft_spill(&tracer->draft);
}

static void on_worked(const struct br_work_span *span, void *user) {
    struct visit *visit = br_context_get(&visit_key);
    if (visit)
        add_attempt(user, visit, span->workers, span->thread, span->started_ns, span->ended_ns);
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
    struct visit *visit = strcmp(kind, "request") == 0 ? br_context_get(&visit_key) : NULL;
    if (visit && !lane_of(tracer, 0))
        br__buf_extend(&tracer->lanes, tracer->lanes.length + sizeof(struct lane));
    struct lane *lane = visit ? lane_of(tracer, 0) : NULL;
    if (lane)
        *lane = (struct lane){id, uv_hrtime(), visit};
}

/* The scope still holds its context here, so the visit is alive. */
static void on_destroy(uint64_t id, void *user) {
    struct br_tracer *tracer = user;
    struct lane *lane = lane_of(tracer, id);
    if (!lane)
        return;
    add_attempt(tracer, lane->visit, "request",
                (unsigned)(lane - (struct lane *)(void *)tracer->lanes.data), lane->started_ns,
                uv_hrtime());
    lane->scope = 0;
}

struct hand_over {
    struct br_step *step;
    struct br_item *item;
};

static void take_one(void *user) {
    struct hand_over *hand_over = user;
    hand_over->step->take(hand_over->step, &hand_over->item, 1);
}

void br__tracer_hand_over(struct br_tracer *tracer, struct br_step *step, struct br_item **items,
                          size_t count) {
    if (!tracer)
        step->take(step, items, count);
    for (size_t i = 0; tracer && i < count; i++) {
        const struct br_outcome *outcome = &items[i]->outcome;
        struct hand_over hand_over = {step, items[i]};
        size_t size = strlen(outcome->item) + 1;
        struct visit *visit = malloc(sizeof *visit + size);
        if (visit) {
            *visit = (struct visit){.index = outcome->index, .idle_since_ns = uv_hrtime()};
            memcpy(visit->name, outcome->item, size);
        }
        if (!visit || br_context_run(&visit_key, visit, free, take_one, &hand_over)) {
            tracer->lanes.failed = true; /* the trace would be wrong, so it is not written */
            take_one(&hand_over);
        }
    }
}

#define CANNOT_WRITE "cannot write the trace '%s'"

struct br_error *br__tracer_new(struct br_runtime *runtime, const char *path,
                                const struct br_trace *trace, struct br_tracer **out) {
    struct br_tracer *tracer = *out = malloc(sizeof *tracer);
    if (!tracer)
        return br_error_no_memory();
    *tracer = (struct br_tracer){.runtime = runtime,
                                 .path = path,
                                 .trace = trace,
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
    return br_error_wrap(br__draft_open(&tracer->draft, path), CANNOT_WRITE, path);
}

struct br_error *br__tracer_save(struct br_tracer *tracer) {
    if (!tracer)
        return NULL;
    br__buf_add_text(&tracer->draft.pending, "\n]}\n");
    return br_error_wrap(tracer->lanes.failed ? br_error_no_memory()
                                              : br__draft_publish(&tracer->draft),
                         CANNOT_WRITE, tracer->path);
}

void br__tracer_free(struct br_tracer *tracer) {
    if (!tracer)
        return;
    br_runtime_set_hooks(tracer->runtime, &tracer->earlier_hooks);
    br__draft_release(&tracer->draft);
    br__buf_release(&tracer->lanes);
    free(tracer);
}
