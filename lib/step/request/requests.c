/*
 * Items that wait for a host or a retry must not fill the pool's window, or the items behind them
 * would never be read. But reading ahead costs memory, so they are parked only while a slot is
 * idle, and an item that has not begun takes no more than a `struct stay`.
 */
#include "step/request/requests.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/list.h"
#include "http/library.h"

enum { PARKING_PERIOD_MS = 20 };

/* An item's time in this step. */
struct stay {
    struct br_link link;
    struct br_request_step *step;
    struct br_item *item;
    struct br_turn turn;
    bool parked, begun;
};

struct attempts {
    struct br_errand errand;
    struct stay *stay;
    struct br_waiter waiter;
    uint64_t started_ns;
    struct curl_slist *parent; /* under a trace, the `traceparent` among the headers */
};

static void park_all(struct br_request_step *step) {
    while (!br__list_empty(&step->in_window)) {
        struct stay *stay = BR_CONTAINER(step->in_window.next, struct stay, link);
        br__list_remove(&stay->link);
        br__list_append(&step->parked, &stay->link);
        /* Set first, because parking may find that the pool has to stop, which ends the stay. */
        stay->parked = true;
        if (br_pool_park(step->host->pool, stay->item->weight))
            continue;
        stay->parked = false;
        br__list_remove(&stay->link);
        br__list_append(&step->in_window, &stay->link);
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

/* The slot is freed last, so that a failure that stops the run is known before another starts. */
static void end_stay(struct stay *stay,
                     void (*hand_over)(struct br_step_host *, struct br_item *)) {
    struct br_request_step *step = stay->step;
    br__list_remove(&stay->link);
    if (stay->parked)
        br_pool_unpark(step->host->pool, stay->item->weight);
    hand_over(step->host, stay->item);
    br__turn_leave(&stay->turn);
    free(stay);
}

static void fail_stay(struct stay *stay, struct br_error *error) {
    br__item_fail(stay->item, error);
    end_stay(stay, stay->step->host->pass);
}

#define PARENT "traceparent: "

/* Every attempt's value is as long as the first, so it is written over that. */
static struct br_error *set_trace_parent(struct attempts *attempts) {
    struct br_errand *errand = &attempts->errand;
    const struct br_trace *trace = &errand->step->host->run->trace;
    if ((!errand->step->web->is_traced && !trace->inherited) ||
        (!attempts->parent && br__headers_has_like(&errand->headers, PARENT)))
        return NULL;
    struct br_buf line = {0};
    br__buf_add_text(&line, PARENT);
    br__trace_add_parent(&line, trace, errand->item->outcome.index, errand->reply.attempts + 1);
    struct br_error *err = br__buf_error(&line);
    if (!err && attempts->parent)
        memcpy(attempts->parent->data, line.data, line.length);
    else if (!err && !(err = br__headers_add(&errand->headers, line.data, line.length)))
        attempts->parent = errand->headers.last;
    br__buf_release(&line);
    return err;
}

static struct br_promise *attempt(unsigned number, void *user) {
    (void)number;
    struct attempts *attempts = user;
    struct br_errand *errand = &attempts->errand;
    struct br_error *err = set_trace_parent(attempts);
    if (err) {
        errand->reply.repeat.allowed = false;
        return br_promise_rejected(errand->step->host->runtime, err);
    }
    return br__http_send(errand->step->host->http, &attempts->stay->turn, &errand->request,
                         &errand->reply);
}

static struct br_repeat judge(const struct br_error *error, void *user) {
    (void)error;
    return ((struct attempts *)user)->errand.reply.repeat;
}

static void on_waiting(uint64_t ms, void *user) {
    (void)ms;
    struct attempts *attempts = user;
    if (attempts->errand.step->work->on_retry)
        attempts->errand.step->work->on_retry(&attempts->errand);
    br__turn_leave(&attempts->stay->turn);
}

static void on_settled(struct br_promise *settled, void *user) {
    struct attempts *attempts = user;
    struct br_errand *errand = &attempts->errand;
    struct br_outcome *outcome = &errand->item->outcome;
    outcome->attempts = BR_MAX(errand->reply.attempts, 1);
    outcome->elapsed_ns += uv_hrtime() - attempts->started_ns;
    if (errand->reply.status)
        outcome->status = errand->reply.status;
    br__item_fail(errand->item, br_error_ref(br_promise_error(settled)));
    errand->step->work->conclude(errand);
    end_stay(attempts->stay, errand->step->host->pass);
    br__headers_release(&errand->headers);
    free(attempts);
}

static void run_attempts(struct stay *stay, struct attempts *attempts) {
    struct br_request_step *step = stay->step;
    struct br_signal *signal = br_pool_cancelling(step->host->pool);
    *attempts = (struct attempts){
        .errand = {.step = step,
                   .item = stay->item,
                   .request = {.headers = &attempts->errand.headers,
                               .accept = step->web->accept,
                               .signal = signal,
                               .user = &attempts->errand}},
        .stay = stay,
        .started_ns = uv_hrtime(),
    };
    struct br_retry_options retry = step->web->retry;
    retry.attempt = attempt;
    retry.judge = judge;
    retry.waiting = on_waiting;
    retry.signal = signal;
    retry.user = attempts;
    struct br_runtime *runtime = step->host->runtime;
    struct br_error *err = br__web_fill_headers(step->web, stay->item, &attempts->errand.headers);
    err = br__error_first(err, step->work->prepare(&attempts->errand));
    br_promise_await(err ? br_promise_rejected(runtime, err) : br_retry(runtime, &retry),
                     &attempts->waiter, on_settled, attempts);
}

static void on_first_slot(void *user) {
    struct stay *stay = user;
    if (!br__host_may_begin(stay->step->host)) {
        end_stay(stay, stay->step->host->drop);
        return;
    }
    stay->begun = true;
    br__item_begin(stay->item);
    struct attempts *attempts = malloc(sizeof *attempts);
    if (attempts)
        run_attempts(stay, attempts);
    else
        fail_stay(stay, br_error_no_memory());
}

static void take_one(struct br_request_step *step, struct br_item *item) {
    const char *url = step->work->admit(step, item);
    struct stay *stay = url ? malloc(sizeof *stay) : NULL;
    if (!stay) {
        br__item_fail(item, url ? br_error_no_memory() : NULL);
        step->host->pass(step->host, item);
        return;
    }
    *stay = (struct stay){.step = step, .item = item};
    br__list_append(&step->in_window, &stay->link);
    struct br_error *err =
        br__http_queue(step->host->http, &stay->turn, url, false, on_first_slot, stay);
    if (err)
        fail_stay(stay, err);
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

static void drop_waiting(struct br_link *stays) {
    BR_LIST_EACH (link, stays) {
        struct stay *stay = BR_CONTAINER(link, struct stay, link);
        if (!stay->begun)
            end_stay(stay, stay->step->host->drop);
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

struct br_error *br__request_step_open(struct br_request_step *step, struct br_step_host *host,
                                       const struct br_web_settings *web,
                                       const struct br_request_work *work) {
    step->step.take = take;
    step->step.peak = peak;
    step->host = host;
    step->web = web;
    step->work = work;
    br__list_init(&step->in_window);
    br__list_init(&step->parked);
    br_signal_listen(br_pool_stopping(host->pool), &step->stopping, on_stopping, step);
    step->parking = br_timer_new(host->runtime, look_for_idle_slots, step);
    return step->parking ? NULL : br_error_no_memory();
}

void br__request_step_release(struct br_request_step *step) {
    br_listener_stop(&step->stopping);
    br_timer_free(step->parking);
}
