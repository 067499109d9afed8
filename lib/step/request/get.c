/* Looks each record up with a GET, which is as safe to repeat as a fetch. */
#include <stdlib.h>

#include "step/request/expect.h"
#include "step/request/requests.h"
#include "step/request/target.h"

struct get {
    struct br_request_step requests;
    const struct br_post_settings *settings;
};

struct lookup {
    struct br_buf url;
    struct br_reply reply;
};

static const struct br_post_settings *settings_of(struct br_request_step *requests) {
    return BR_CONTAINER(requests, struct get, requests)->settings;
}

static const char *admit(struct br_request_step *requests, struct br_item *item) {
    const struct br_post_settings *settings = settings_of(requests);
    if (!settings->dry_run)
        return settings->origin;
    br__target_plan(settings, item, NULL);
    return NULL;
}

static struct br_reply *reply_of(void *request) {
    return &((struct lookup *)((struct br_request *)request)->own)->reply;
}

static struct br_error *open_reply(const struct br_exchange *exchange, void *user) {
    br__reply_open(reply_of(user), exchange);
    return NULL;
}

static struct br_error *add_to_reply(const char *bytes, size_t length, void *user) {
    return br__reply_add(reply_of(user), bytes, length);
}

/* The sink does not hear of a later attempt whose status is not 2xx. */
static void on_retry(void *user) {
    br__buf_clear(&reply_of(user)->body);
}

static struct br_error *prepare(struct br_request *request) {
    static const struct br_http_sink sink = {.open = open_reply, .write = add_to_reply};
    const struct br_post_settings *settings = settings_of(request->step);
    struct lookup *lookup = request->own = malloc(sizeof *lookup);
    if (!lookup)
        return br_error_no_memory();
    *lookup = (struct lookup){.reply = {.settings = settings, .request = &request->http}};
    struct br_error *err = br__target_fill(settings, request->item, &lookup->url);
    request->http.url = lookup->url.data;
    if (settings->expect.count || settings->picks.count)
        request->http.sink = &sink;
    return err;
}

static void conclude(struct br_request *request) {
    struct br_item *item = request->item;
    struct lookup *lookup = request->own;
    if (!lookup)
        return;
    struct br_reply *reply = &lookup->reply;
    if (!item->outcome.error)
        br__item_fail(item, br__reply_parse(reply, request->reply.status));
    /* A status such as 404 that --accept calls good has no answer to test. */
    if (!item->outcome.error && request->reply.status / 100 == 2)
        br__expect_apply(item, reply);
    if (item->outcome.error && reply->body.length)
        br__item_set_text(item, &item->outcome.reply, br__reply_excerpt(reply, &reply->body));
    br__reply_release(reply);
    br__buf_release(&lookup->url);
    free(lookup);
}

static void free_step(struct br_step *step) {
    struct get *self = BR_CONTAINER(step, struct get, requests.step);
    br__request_step_release(&self->requests);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    static const struct br_request_work work = {.admit = admit,
                                                .prepare = prepare,
                                                .on_retry = on_retry,
                                                .conclude = conclude,
                                                .has_one_host = true};
    (void)limit; /* the client keeps it */
    struct get *self = calloc(1, sizeof *self);
    if (!self)
        return br_error_no_memory();
    self->settings = settings;
    self->requests.step.free = free_step;
    *out = &self->requests.step;
    struct br_error *err = br__request_step_open(&self->requests, host, self->settings->web, &work);
    return err ? err : br__target_check(self->settings, host->http, "--get");
}

const struct br_step_kind br__get_step = {.open = open_step,
                                          .least_limit = 8,
                                          .makes_requests = true,
                                          .descriptors = BR_HTTP_DESCRIPTORS_PER_SLOT};
