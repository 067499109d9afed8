/*
 * A step that makes a request for each item or batch: the wait for a slot, the retries, parking and
 * stopping. What is requested, and what becomes of the reply, is up to the step that embeds it.
 */
#ifndef BR_STEP_REQUEST_REQUESTS_H
#define BR_STEP_REQUEST_REQUESTS_H

#include "item/web.h"
#include "step/step.h"

struct br_request_step;

/** An item, or a batch of them, from its first slot until it is passed on. */
struct br_request {
    struct br_request_step *step;
    struct br_item *item; /**< The first of `items`, and outside a batch the only one. */
    struct br_item **items;
    size_t count;              /**< `conclude` lowers it for the items that it has queued again. */
    unsigned waits;            /**< How often br__request_repeat() has made these items wait. */
    struct br_headers headers; /**< The user's, filled in. `prepare` may add to them. */
    struct br_http_request http; /**< Its `user` is this struct. */
    struct br_http_reply reply;
    void *own; /**< For the step that embeds this one. */
};

struct br_request_work {
    /** As each item arrives, in order. Its URL, or NULL to pass it on as it is. */
    const char *(*admit)(struct br_request_step *step, struct br_item *item);
    /** Before the first attempt. Sets `url` and `sink` of `http`. An error fails the item. */
    struct br_error *(*prepare)(struct br_request *request);
    /** Optional. An attempt has failed, and there will be another. */
    void (*on_retry)(void *request);
    /** After `prepare` and the last attempt, good or not, before the item is passed on. */
    void (*conclude)(struct br_request *request);
    bool has_one_host; /**< So parking the items that wait would let no other start. */
};

/** Zero it to start. Set `step.free` yourself. */
struct br_request_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_web_settings *web;
    /** A request begins only when those before it have ended, with their retries and repeats. */
    bool keeps_order;

    /* Private. */
    const struct br_request_work *work;
    struct br_link in_window, parked; /* every item that it holds */
    struct br_link running;           /* the requests that have begun, the oldest first */
    struct br_timer *parking;
    unsigned proxy_refusals; /* in a row */
    struct br_listener stopping;
};

/** Release `step` even on error. */
struct br_error *br__request_step_open(struct br_request_step *step, struct br_step_host *host,
                                       const struct br_web_settings *web,
                                       const struct br_request_work *work);

/** Takes the items, but not the array, for one request. Only for work that `has_one_host`. */
void br__request_step_queue(struct br_request_step *step, const char *url,
                            struct br_item *const *items, size_t count);

/**
 * From `conclude`, the same for items of `request`. The new request waits `wait_ms`, and then goes
 * before all others. `url` is borrowed until then.
 */
void br__request_repeat(const struct br_request *request, const char *url,
                        struct br_item *const *items, size_t count, uint64_t wait_ms);

void br__request_step_release(struct br_request_step *step);

#endif
