/*
 * Items that wait for a host or a retry must not fill the pool's window, or the items behind them
 * would never be read. But reading ahead costs memory, so they are parked only while a slot is
 * idle, and an item that has not begun takes no more than a `struct stay`.
 */
#include "step/requests.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/list.h"

enum { DEFAULT_RETRIES = 3, PARKING_PERIOD_MS = 20 };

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
    if (br__gate_has_room(br__http_gate(step->http)))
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

static struct br_promise *attempt(unsigned number, void *user) {
    (void)number;
    struct attempts *attempts = user;
    struct br_errand *errand = &attempts->errand;
    return br__http_send(errand->step->http, &attempts->stay->turn, &errand->request,
                         &errand->reply);
}

static struct br_repeat judge(const struct br_error *error, void *user) {
    (void)error;
    return ((struct attempts *)user)->errand.reply.repeat;
}

static void on_waiting(uint64_t ms, void *user) {
    (void)ms;
    br__turn_leave(&((struct attempts *)user)->stay->turn);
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
    if (!outcome->error)
        errand->step->work->conclude(errand);
    end_stay(attempts->stay, errand->step->host->pass);
    free(attempts);
}

/* A worker of another step may have decided the tally, and the pool not know it yet. */
static bool may_begin(const struct br_request_step *step) {
    return !br_signal_reason(br_pool_stopping(step->host->pool)) &&
           br_pool_tally(step->host->pool)->decision == BR_UNDECIDED;
}

static void run_attempts(struct stay *stay, struct attempts *attempts) {
    struct br_request_step *step = stay->step;
    const struct br_job_options *options = &step->host->plan->options;
    struct br_signal *signal = br_pool_cancelling(step->host->pool);
    *attempts = (struct attempts){
        .errand = {.step = step,
                   .item = stay->item,
                   .request = {.headers = &step->headers,
                               .accept = options->accept ? &step->accept : NULL,
                               .signal = signal,
                               .user = &attempts->errand}},
        .stay = stay,
        .started_ns = uv_hrtime(),
    };
    step->work->prepare(&attempts->errand);
    const struct br_retry_options retry = {
        .attempt = attempt,
        .judge = judge,
        .waiting = on_waiting,
        .retries = options->has_retries ? options->retries : DEFAULT_RETRIES,
        .backoff = br__plan_backoff(step->host->plan),
        .signal = signal,
        .user = attempts,
    };
    br_promise_await(br_retry(step->host->runtime, &retry), &attempts->waiter, on_settled,
                     attempts);
}

static void on_first_slot(void *user) {
    struct stay *stay = user;
    if (!may_begin(stay->step)) {
        end_stay(stay, stay->step->host->drop);
        return;
    }
    stay->begun = true;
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
    struct br_error *err = br__http_queue(step->http, &stay->turn, url, false, on_first_slot, stay);
    if (err)
        fail_stay(stay, err);
}

static void take(struct br_step *base, struct br_item **items, size_t count) {
    struct br_request_step *step = BR_CONTAINER(base, struct br_request_step, step);
    if (br__list_empty(&step->in_window))
        br_timer_start(step->parking, 0, PARKING_PERIOD_MS);
    for (size_t i = 0; i < count; i++) {
        if (may_begin(step))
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
    return br__gate_peak(br__http_gate(BR_CONTAINER(base, struct br_request_step, step)->http));
}

static struct br_error *read_headers(struct br_headers *headers, const struct br_strings *given) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < given->count; i++) {
        const char *text = given->items[i];
        err = *text == '@' ? br__headers_load(headers, text + 1)
                           : br__headers_add(headers, text, strlen(text));
    }
    return br_error_wrap(err, "-H");
}

static struct br_error *check_cacert(const char *path) {
    struct stat found;
    int status = stat(path, &found) < 0 || access(path, R_OK) < 0 ? -errno
                 : S_ISDIR(found.st_mode)                         ? -EISDIR
                                                                  : 0;
    return status ? br_error_wrap(br__error_reading(status), "cannot read certificates from '%s'",
                                  path)
                  : NULL;
}

static struct br_error *read_options(struct br_request_step *step,
                                     const struct br_job_options *options) {
    struct br_error *err = read_headers(&step->headers, &options->headers);
    if (!err && options->accept)
        err = br_error_wrap(br__statuses_parse(&step->accept, options->accept), "--accept");
    return err || !options->cacert ? err : check_cacert(options->cacert);
}

static struct br_http *new_client(const struct br_request_step *step, unsigned limit) {
    const struct br_job_options *job = &step->host->plan->options;
    struct br_http_options options = BR_HTTP_OPTIONS_DEFAULT;
    options.limit = limit;
    options.per_host = job->per_host;
    options.interval_ns = job->interval_ns;
    options.retry_delay_ms = br__plan_backoff(step->host->plan).base_ms;
    options.timeout_ms = job->timeout_ms;
    options.cacert = job->cacert;
    options.insecure = job->insecure;
    return br__http_new(step->host->runtime, &options);
}

struct br_error *br__request_step_open(struct br_request_step *step, struct br_step_host *host,
                                       unsigned limit, const struct br_request_work *work) {
    step->step.take = take;
    step->step.peak = peak;
    step->host = host;
    step->work = work;
    br__list_init(&step->in_window);
    br__list_init(&step->parked);
    struct br_error *err = read_options(step, &host->plan->options);
    if (err)
        return err;
    br_signal_listen(br_pool_stopping(host->pool), &step->stopping, on_stopping, step);
    step->parking = br_timer_new(host->runtime, look_for_idle_slots, step);
    step->http = new_client(step, limit);
    return step->parking && step->http ? NULL : br_error_no_memory();
}

void br__request_step_release(struct br_request_step *step) {
    br_listener_stop(&step->stopping);
    br_timer_free(step->parking);
    br__http_free(step->http);
    br__headers_release(&step->headers);
}
