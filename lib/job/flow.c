#include "job/flow.h"

#include "base/error.h"

static struct br_job *job_of(struct br_step_host *host) {
    return BR_CONTAINER(host, struct br_job, host);
}

void br__flow_interrupt(struct br_job *job, enum br_stop why, struct br_error *reason) {
    if (!job->interrupted)
        job->interrupted = why;
    /* Whatever the cause, the items that it cuts short count as cancelled. */
    br_signal_abort(job->host.interrupted, br_error_new(BR_CANCELLED, "%s", reason->message));
    br_error_free(reason);
}

static void fail(struct br_step_host *host, struct br_error *err) {
    struct br_job *job = job_of(host);
    if (!err)
        return;
    bool is_fault = err->code != BR_CANCELLED;
    if (is_fault)
        job->fault = br__error_first(job->fault, br_error_ref(err));
    br__flow_interrupt(job, is_fault ? BR_STOPPED_BY_ERROR : BR_STOPPED_BY_SIGNAL, err);
}

static void leave(struct br_job *job, struct br_item *item, bool has_settled) {
    size_t weight = item->weight;
    br__pipeline_leave(&job->host, item);
    br__source_ends_count(&job->source_ends, item, has_settled);
    br__item_free(item);
    br__feed_note_leaving(job->feed);
    br_pool_leave(job->host.pool, weight);
}

static void drop(struct br_step_host *host, struct br_item *item) {
    leave(job_of(host), item, false);
}

/* The end of a source becomes an item only if its file could not be moved. */
static bool settle_end(struct br_job *job, struct br_item *end) {
    br__source_ends_finish(&job->source_ends, end);
    br__next_tick_ask(job->flush);
    job->collector.record.summary.moved_files += end->outcome.moved != NULL;
    if (end->outcome.planned)
        br__notice(&job->config->callbacks, "%.*s", (int)strlen(end->outcome.planned) - 1,
                   end->outcome.planned);
    end->has_key = false;
    job->begun += end->outcome.error != NULL;
    return end->outcome.error;
}

static void settle(struct br_job *job, struct br_item *item) {
    struct br_step_host *host = &job->host;
    if (item->kind == BR_ITEM_SOURCE_END && !settle_end(job, item)) {
        leave(job, item, true);
        return;
    }
    item->outcome.attempts = BR_MAX(item->outcome.attempts, 1);
    fail(host, br__collector_add(&job->collector, item));
    if (host->run->journal.path)
        br__next_tick_ask(job->flush);
    /* A full disk would fail every later item as well. */
    for (size_t i = 0; i < item->outcome.kept_problems; i++)
        if (item->outcome.problems[i]->code == BR_WRITE && item->outcome.problems[i]->retryable)
            fail(host, br_error_ref(item->outcome.problems[i]));
    br__item_begin(item);
    leave(job, item, true);
}

static void pass(struct br_step_host *host, struct br_item *item) {
    struct br_job *job = job_of(host);
    br__route_count(host->route, item, br_pool_tally(host->pool));
    unsigned next = br__route_next(host->route, item);
    if (next < host->route->count)
        br__pipeline_forward(&job->pipeline, next, item);
    else
        settle(job, item);
}

static void begin_item(struct br_job *job, struct br_item *item) {
    if (item->kind == BR_ITEM_SOURCE_END) {
        job->begun--;
        br__source_ends_add(&job->source_ends, item);
        return;
    }
    if (item->kind == BR_ITEM_RECORD && item->record.origin->tally)
        item->record.origin->tally->arrived++;
    item->output_order = job->to_be_run;
    job->to_be_run += !item->carried;
    unsigned first = br__route_next(job->host.route, item);
    if (first < job->host.route->count) {
        br__pipeline_forward(&job->pipeline, first, item);
        return;
    }
    if (!item->carried && br_signal_reason(br_pool_stopping(job->host.pool))) {
        drop(&job->host, item);
        return;
    }
    /* An item is never good merely because nothing looked at it. */
    if (!item->carried && !item->outcome.error)
        br__item_fail(item,
                      br_error_new(BR_UNSUPPORTED, "this job has nothing to do with such an item"));
    pass(&job->host, item);
}

void br__flow_begin(struct br_pool *pool, struct br_batch *batch, void *user) {
    (void)pool;
    struct br_job *job = user;
    job->begun += batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        br__item_prefetch((struct br_item **)batch->items, i, batch->count);
        begin_item(job, batch->items[i]);
    }
    batch->destroy = NULL;
}

void br__flow_open(struct br_job *job) {
    job->host.pass = pass;
    job->host.drop = drop;
    job->host.fail = fail;
}
