/*
 * Items that wait for a host or a retry must not fill the pool's window, or the items behind them
 * would never be read. But reading ahead costs memory, so they are parked only while a slot is
 * idle, and an item that has not begun takes no more than a `struct queued_item`.
 */
#include "step/request/requests.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/list.h"
#include "http/library.h"

enum { PARKING_PERIOD_MS = 20, MOST_PROXY_REFUSALS = 20 };

/* The items of one request, whether it waits or runs. Only one that is alone is ever parked. */
struct queued_item {
    struct br_link link;
    struct br_request_step *step;
    struct br_queue_place place;
    struct repetition *repetition; /* NULL for the first request that holds them */
    const char *held_url;          /* set while it waits for those before it to end */
    bool parked, begun;
    unsigned count;
    struct br_item *items[];
};

struct repetition {
    const char *url;
    struct br_timer *timer;
    unsigned attempts, waits; /* so far */
};

struct running_item {
    struct br_request request;
    struct br_http_attempts attempts;
    struct br_link link;
    struct queued_item *queued;
    struct br_waiter waiter;
    uint64_t started_ns;
    struct curl_slist *parent; /* under a trace, the `traceparent` among the headers */
};

static void park_all(struct br_request_step *step) {
    while (!br__list_empty(&step->in_window)) {
        struct queued_item *queued = BR_CONTAINER(step->in_window.next, struct queued_item, link);
        br__list_remove(&queued->link);
        br__list_append(&step->parked, &queued->link);
        /* Set first, because parking may find that the pool has to stop, which frees it. */
        queued->parked = true;
        if (br_pool_park(step->host->pool, queued->items[0]->weight))
            continue;
        queued->parked = false;
        br__list_remove(&queued->link);
        br__list_append(&step->in_window, &queued->link);
        return;
    }
}

/* On a timer, since a slot that was just freed only looks idle until the microtasks have run. */
static void look_for_idle_slots(void *user) {
    struct br_request_step *step = user;
    if (br__gate_has_room(br__http_gate(step->host->http)))
        park_all(step);
    if (br__list_empty(&step->in_window))
        br_timer_stop(step->parking);
}

static void wait_for_slot(struct queued_item *queued, const char *url);

static void release_next_in_order(struct br_request_step *step) {
    if (br__list_empty(&step->in_window) || !br__host_may_begin(step->host))
        return;
    struct queued_item *next = BR_CONTAINER(step->in_window.next, struct queued_item, link);
    const char *url = next->held_url;
    next->held_url = NULL;
    if (url)
        wait_for_slot(next, url);
}

/* The slot is freed last, so that a failure that stops the run is known before another starts. */
static void hand_back(struct queued_item *queued,
                      void (*hand_over)(struct br_step_host *, struct br_item *)) {
    struct br_request_step *step = queued->step;
    br__list_remove(&queued->link);
    if (queued->parked)
        br_pool_unpark(step->host->pool, queued->items[0]->weight);
    for (size_t i = 0; i < queued->count; i++)
        hand_over(step->host, queued->items[i]);
    br__place_leave(&queued->place);
    if (queued->repetition)
        br_timer_free(queued->repetition->timer);
    free(queued->repetition);
    free(queued);
    if (step->keeps_order)
        release_next_in_order(step);
}

static void fail_queued(struct queued_item *queued, struct br_error *error) {
    for (size_t i = 0; i < queued->count; i++)
        br__item_fail(queued->items[i], br_error_ref(error));
    br_error_free(error);
    hand_back(queued, queued->step->host->pass);
}

#define PARENT "traceparent: "

/* Every attempt's value is as long as the first, so it is written over that. */
static struct br_error *set_trace_parent(void *user) {
    struct br_request *request = user;
    struct running_item *running = BR_CONTAINER(request, struct running_item, request);
    const struct br_trace *trace = &request->step->host->run->trace;
    if ((!request->step->web->is_traced && !trace->inherited) ||
        (!running->parent && br__headers_has_like(&request->headers, PARENT)))
        return NULL;
    struct br_buf line = {0};
    br__buf_add_text(&line, PARENT);
    br__trace_add_parent(&line, trace, request->item->outcome.index, request->reply.attempts + 1);
    struct br_error *err = br__buf_error(&line);
    if (!err && running->parent)
        memcpy(running->parent->data, line.data, line.length);
    else if (!err && !(err = br__headers_add(&request->headers, line.data, line.length)))
        running->parent = request->headers.last;
    br__buf_release(&line);
    return err;
}

static void watch_proxy(struct br_request_step *step, const struct br_http_reply *reply,
                        const struct br_error *error) {
    step->proxy_refusals = error && reply->proxy_refused ? step->proxy_refusals + 1 : 0;
    if (step->proxy_refusals == MOST_PROXY_REFUSALS)
        step->host->fail(step->host,
                         br_error_wrap(br_error_ref(error),
                                       "stopped after the proxy refused %d requests in a row",
                                       MOST_PROXY_REFUSALS));
}

static void on_settled(struct br_promise *settled, void *user) {
    struct running_item *running = user;
    br__list_remove(&running->link);
    struct br_request *request = &running->request;
    const struct repetition *repetition = running->queued->repetition;
    unsigned attempts = (repetition ? repetition->attempts : 0) + request->reply.attempts;
    uint64_t elapsed_ns = uv_hrtime() - running->started_ns;
    for (size_t i = 0; i < request->count; i++) {
        struct br_outcome *outcome = &request->items[i]->outcome;
        outcome->attempts = BR_MAX(attempts, 1);
        outcome->elapsed_ns += elapsed_ns;
        if (request->reply.status)
            outcome->status = request->reply.status;
        br__item_fail(request->items[i], br_error_ref(br_promise_error(settled)));
    }
    request->step->work->conclude(request);
    watch_proxy(request->step, &request->reply, br_promise_error(settled));
    running->queued->count = (unsigned)request->count;
    hand_back(running->queued, request->step->host->pass);
    br__headers_release(&request->headers);
    free(running);
}

static void run_attempts(struct queued_item *queued, struct running_item *running) {
    struct br_request_step *step = queued->step;
    struct br_signal *signal = br_pool_cancelling(step->host->pool);
    *running = (struct running_item){
        .request = {.step = step,
                    .item = queued->items[0],
                    .items = queued->items,
                    .count = queued->count,
                    .waits = queued->repetition ? queued->repetition->waits : 0,
                    .http = {.headers = &running->request.headers,
                             .accept = step->web->accept,
                             .secrets = br__http_secrets(step->host->http),
                             .signal = signal,
                             .user = &running->request}},
        .attempts = {.http = step->host->http,
                     .place = &queued->place,
                     .request = &running->request.http,
                     .reply = &running->request.reply,
                     .before_each = set_trace_parent,
                     .on_retry = step->work->on_retry},
        .queued = queued,
        .started_ns = uv_hrtime(),
    };
    br__list_append(&step->running, &running->link);
    struct br_request *request = &running->request;
    struct br_error *err = br__web_fill_headers(step->web, request->item, &request->headers);
    err = br__error_first(err, step->work->prepare(request));
    br_promise_await(err ? br_promise_rejected(step->host->runtime, err)
                         : br__http_send_with_retries(&running->attempts, &step->web->retry),
                     &running->waiter, on_settled, running);
}

static void on_first_slot(void *user) {
    struct queued_item *queued = user;
    if (!br__host_may_begin(queued->step->host)) {
        hand_back(queued, queued->step->host->drop);
        return;
    }
    queued->begun = true;
    for (size_t i = 0; i < queued->count; i++)
        br__item_begin(queued->items[i]);
    struct running_item *running = malloc(sizeof *running);
    if (running)
        run_attempts(queued, running);
    else
        fail_queued(queued, br_error_no_memory());
}

/* Without the memory for it, or after a stop, it hands the items back and gives NULL. */
static struct queued_item *hold(struct br_request_step *step, struct br_item *const *items,
                                size_t count) {
    size_t size = count * sizeof(struct br_item *);
    bool may_begin = br__host_may_begin(step->host);
    struct queued_item *queued = may_begin ? malloc(sizeof *queued + size) : NULL;
    if (queued) {
        *queued = (struct queued_item){.step = step, .count = (unsigned)count};
        memcpy(queued->items, items, size);
        br__list_append(&step->in_window, &queued->link);
        return queued;
    }
    for (size_t i = 0; i < count; i++) {
        br__item_fail(items[i], br_error_no_memory());
        (may_begin ? step->host->pass : step->host->drop)(step->host, items[i]);
    }
    return NULL;
}

static void wait_for_slot(struct queued_item *queued, const char *url) {
    if (queued->step->keeps_order && queued->step->in_window.next != &queued->link) {
        queued->held_url = url;
        return;
    }
    struct br_error *err = br__http_queue(queued->step->host->http, &queued->place, url,
                                          queued->repetition, on_first_slot, queued);
    if (err)
        fail_queued(queued, err);
}

void br__request_step_queue(struct br_request_step *step, const char *url,
                            struct br_item *const *items, size_t count) {
    struct queued_item *queued = hold(step, items, count);
    if (queued)
        wait_for_slot(queued, url);
}

static void on_wait_over(void *user) {
    struct queued_item *queued = user;
    wait_for_slot(queued, queued->repetition->url);
}

void br__request_repeat(const struct br_request *request, const char *url,
                        struct br_item *const *items, size_t count, uint64_t wait_ms) {
    struct queued_item *queued = hold(request->step, items, count);
    if (!queued)
        return;
    if (request->step->keeps_order) {
        const struct running_item *running = BR_CONTAINER(request, struct running_item, request);
        br__list_remove(&queued->link);
        br__list_append(running->queued->link.next, &queued->link); /* so it goes next */
    }
    struct repetition *repetition = queued->repetition = malloc(sizeof *repetition);
    if (repetition)
        *repetition = (struct repetition){
            .url = url,
            .timer = br_timer_new(request->step->host->runtime, on_wait_over, queued),
            .attempts = items[0]->outcome.attempts,
            .waits = request->waits + (wait_ms > 0)};
    if (!repetition || !repetition->timer)
        fail_queued(queued, br_error_no_memory());
    else if (wait_ms)
        br_timer_start(repetition->timer, wait_ms, 0);
    else
        wait_for_slot(queued, url);
}

static void take_one(struct br_request_step *step, struct br_item *item) {
    const char *url = step->work->admit(step, item);
    if (url)
        br__request_step_queue(step, url, &item, 1);
    else
        step->host->pass(step->host, item);
}

static void take(struct br_step *base, struct br_item **items, size_t count) {
    struct br_request_step *step = BR_CONTAINER(base, struct br_request_step, step);
    if (br__list_empty(&step->in_window) && !step->work->has_one_host)
        br_timer_start(step->parking, 0, PARKING_PERIOD_MS);
    for (size_t i = 0; i < count; i++) {
        if (br__host_may_begin(step->host))
            take_one(step, items[i]);
        else
            step->host->drop(step->host, items[i]);
    }
}

static void drop_waiting(struct br_link *items) {
    BR_LIST_EACH (link, items) {
        struct queued_item *queued = BR_CONTAINER(link, struct queued_item, link);
        if (!queued->begun)
            hand_back(queued, queued->step->host->drop);
    }
}

static void on_stopping(const struct br_error *reason, void *user) {
    (void)reason;
    struct br_request_step *step = user;
    drop_waiting(&step->parked);
    drop_waiting(&step->in_window);
}

static unsigned peak(struct br_step *base) {
    return br__gate_peak(
        br__http_gate(BR_CONTAINER(base, struct br_request_step, step)->host->http));
}

static struct br_running longest(struct br_step *base) {
    struct br_link *all = &BR_CONTAINER(base, struct br_request_step, step)->running;
    if (br__list_empty(all))
        return (struct br_running){0};
    const struct running_item *first = BR_CONTAINER(all->next, struct running_item, link);
    return (struct br_running){first->request.item, first->started_ns};
}

struct br_error *br__request_step_open(struct br_request_step *step, struct br_step_host *host,
                                       const struct br_web_settings *web,
                                       const struct br_request_work *work) {
    step->step.take = take;
    step->step.peak = peak;
    step->step.longest = longest;
    step->host = host;
    step->web = web;
    step->work = work;
    br__list_init(&step->in_window);
    br__list_init(&step->parked);
    br__list_init(&step->running);
    br_signal_listen(br_pool_stopping(host->pool), &step->stopping, on_stopping, step);
    step->parking = br_timer_new(host->runtime, look_for_idle_slots, step);
    return step->parking ? NULL : br_error_no_memory();
}

void br__request_step_release(struct br_request_step *step) {
    br_listener_stop(&step->stopping);
    br_timer_free(step->parking);
}
