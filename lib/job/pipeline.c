#include "job/pipeline.h"

#include <dirent.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/text.h"
#include "base/vector.h"

/* For the loop, the sources, the spools, a report's draft and what libraries open in passing. */
enum { INCIDENTAL_DESCRIPTORS = 12 };

/* The address space for a thread's stack and buffers, and for each heap that malloc() reserves. */
#define THREAD_SPACE (16 * BR_MIB)
#define HEAP_SPACE (64 * BR_MIB)

#define STEP(kind) &(kind),

static const struct br_step_kind *const kinds[] = {BR_STEPS(STEP)};

_Static_assert(BR_COUNT(kinds) <= BR_MAX_STEPS, "a pipeline has room for every step");

static rlim_t count_open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    rlim_t count = folder ? 0 : INCIDENTAL_DESCRIPTORS;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

/* How many more descriptors may be opened. Raises the soft limit if that is fewer than `wanted`. */
static rlim_t claim_descriptors(rlim_t wanted, rlim_t *allowed) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return wanted;
    rlim_t taken = count_open_descriptors() + INCIDENTAL_DESCRIPTORS;
    struct rlimit raised = {BR_MIN(taken + wanted, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    *allowed = limit.rlim_cur;
    return limit.rlim_cur > taken ? BR_MIN(limit.rlim_cur - taken, UINT_MAX) : 0;
}

static bool has_thread_for_each_item(const struct br_step_kind *kind) {
    return kind == &br__check_step || kind == &br__save_step || kind == &br__command_step ||
           kind == &br__move_step;
}

static rlim_t memory_limit(void) {
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) < 0 || getrlimit(RLIMIT_DATA, &data) < 0)
        return RLIM_INFINITY;
    return BR_MIN(space.rlim_cur, data.rlim_cur);
}

/* Threads get half of a limited address space. The rest is for the program and its documents. */
static void fit_threads(struct br_pipeline *pipeline, const struct br_job_options *options) {
    rlim_t allowed = memory_limit(), pools = 0;
    for (size_t i = 0; i < pipeline->count; i++)
        pools += has_thread_for_each_item(pipeline->stages[i].kind);
    if (allowed == RLIM_INFINITY || !pools)
        return;
    /* By default each thread would reserve a heap of its own. */
    mallopt(M_ARENA_MAX, (int)BR_MIN(BR_MAX(allowed / 8 / HEAP_SPACE, 1), INT_MAX));
    rlim_t most = BR_MAX(allowed / 2 / THREAD_SPACE / pools, 1);
    unsigned wanted = 0;
    for (struct br_stage *stage = pipeline->stages; stage < pipeline->stages + pipeline->count;
         stage++) {
        if (has_thread_for_each_item(stage->kind) && stage->limit > most) {
            wanted = BR_MAX(wanted, stage->limit);
            stage->limit = (unsigned)most;
        }
    }
    if (wanted && options->on_notice) {
        char text[192];
        snprintf(text, sizeof text,
                 "lowering the number of threads from %u to %u, since memory is limited "
                 "to %s (ulimit -v or -d)",
                 wanted, (unsigned)most, br__text_size(allowed).text);
        options->on_notice(text, options->user);
    }
}

void br__pipeline_plan(struct br_pipeline *pipeline, const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    unsigned cpus = options->limit ? 0 : uv_available_parallelism(), wanted = 0, descriptors = 0;
    for (size_t i = 0; i < BR_COUNT(kinds); i++) {
        if (options->merge || !kinds[i]->applies(plan))
            continue;
        unsigned limit = options->limit
                             ? options->limit
                             : BR_MAX(kinds[i]->scales_with_cpus ? cpus : 0, kinds[i]->least_limit);
        pipeline->stages[pipeline->count++] =
            (struct br_stage){.kind = kinds[i], .limit = limit, .pipeline = pipeline};
        wanted = BR_MAX(wanted, limit);
        descriptors += kinds[i]->descriptors;
    }
    rlim_t allowed = 0, each = BR_MAX(descriptors, 1),
           room = claim_descriptors(wanted * each, &allowed);
    pipeline->limit = (unsigned)BR_MIN(wanted, BR_MAX(room / each, 1));
    pipeline->spare_descriptors = (unsigned)(room - BR_MIN(room, pipeline->limit * each));
    for (size_t i = 0; i < pipeline->count; i++)
        pipeline->stages[i].limit = BR_MIN(pipeline->stages[i].limit, pipeline->limit);
    if (pipeline->limit < wanted && options->on_notice) {
        char text[128];
        snprintf(text, sizeof text,
                 "lowering --limit from %u to %u, since only %llu files may be open (ulimit -n)",
                 wanted, pipeline->limit, (unsigned long long)allowed);
        options->on_notice(text, options->user);
    }
    fit_threads(pipeline, options);
}

struct br_error *br__pipeline_open(struct br_pipeline *pipeline, struct br_step_host *host) {
    pipeline->host = host;
    host->spare_descriptors = pipeline->spare_descriptors;
    struct br_error *err = NULL;
    for (struct br_stage *stage = pipeline->stages;
         !err && stage < pipeline->stages + pipeline->count; stage++)
        err = stage->kind->open(host, stage->limit, &stage->step);
    return err;
}

void br__pipeline_route(const struct br_pipeline *pipeline, const struct br_plan *plan,
                        struct br_item *item) {
    for (size_t i = 0; i < pipeline->count; i++) {
        const struct br_step_kind *kind = pipeline->stages[i].kind;
        unsigned wants =
            item->carried && !kind->after_verdict ? BR_WANT_NEVER : kind->wants(plan, item);
        item->route |= wants & BR_WANT_IF_GOOD ? 1U << i : 0;
        item->route_if_failed |= wants & BR_WANT_IF_FAILED ? 1U << i : 0;
        item->route_after_win |= kind->after_verdict && br__plan_has_one_winner(plan) ? 1U << i : 0;
    }
    /* An item is never good merely because nothing looked at it. */
    if (!item->route && !item->outcome.error && !item->carried && item->kind != BR_ITEM_RECORD)
        br__item_fail(item,
                      br_error_new(BR_UNSUPPORTED, "this job has nothing to do with such an item"));
}

void br__pipeline_forward(struct br_pipeline *pipeline, struct br_item **items, size_t count) {
    unsigned next = br__bits_first(br__item_steps_ahead(items[0])), later = ~1U << next;
    for (size_t i = 0; i < count; i++) {
        items[i]->route &= later;
        items[i]->route_if_failed &= later;
    }
    struct br_step *step = pipeline->stages[next].step;
    pipeline->host->hand_on(pipeline->host, step, step->take, items, count);
}

static void forward_arrivals(void *user) {
    struct br_stage *stage = user;
    struct br_buf items = stage->arrivals;
    stage->arrivals = (struct br_buf){0};
    br__pipeline_forward(stage->pipeline, (void *)items.data,
                         items.length / sizeof(struct br_item *));
    br__buf_release(&items);
}

void br__pipeline_forward_soon(struct br_pipeline *pipeline, struct br_item *item) {
    struct br_stage *stage = &pipeline->stages[br__bits_first(br__item_steps_ahead(item))];
    struct br_error *err =
        br__buf_reserve(&stage->arrivals, sizeof(struct br_item *)) ? NULL : br_error_no_memory();
    if (!err && !stage->arrivals.length)
        err = br_microtask_queue(pipeline->host->runtime, forward_arrivals, stage);
    if (err)
        br__pipeline_forward(pipeline, &item, 1);
    else
        br__buf_add(&stage->arrivals, &item, sizeof(struct br_item *));
    br_error_free(err);
}

struct br_promise *br__pipeline_drain_next(struct br_pipeline *pipeline) {
    while (pipeline->drained < pipeline->count) {
        struct br_step *step = pipeline->stages[pipeline->drained++].step;
        if (step->drain)
            return step->drain(step);
    }
    return NULL;
}

void br__pipeline_summarise(const struct br_pipeline *pipeline, struct br_summary *summary) {
    summary->peak = summary->limit = 0;
    for (size_t i = 0; i < pipeline->count; i++) {
        const struct br_stage *stage = &pipeline->stages[i];
        unsigned peak = stage->step->peak(stage->step);
        summary->peak = BR_MAX(summary->peak, peak);
        summary->limit = BR_MAX(summary->limit, peak ? stage->limit : 0);
    }
    if (!summary->limit)
        summary->limit = pipeline->limit;
}

void br__pipeline_release(struct br_pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->count; i++) {
        if (pipeline->stages[i].step)
            pipeline->stages[i].step->free(pipeline->stages[i].step);
        br__buf_release(&pipeline->stages[i].arrivals);
    }
    *pipeline = (struct br_pipeline){0};
}
