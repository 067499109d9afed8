/* Looks each record up with a GET, which is as safe to repeat as a fetch. */
#include <stdlib.h>

#include "step/request/expect.h"
#include "step/request/target.h"

struct get {
    struct br_request_step requests;
    const struct br_post_settings *settings;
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

/* The sink does not hear of a later attempt whose status is not 2xx. */
static void on_retry(void *user) {
    struct br_target *target = ((struct br_request *)user)->own;
    br__buf_clear(&target->reply.body);
}

static struct br_error *prepare(struct br_request *request) {
    const struct br_post_settings *settings = settings_of(request->step);
    struct br_target *target = malloc(sizeof *target);
    if (!target)
        return br_error_no_memory();
    if (settings->expect.count || settings->picks.count)
        request->http.sink = &br__target_sink;
    return br__target_open(target, settings, request);
}

static void conclude(struct br_request *request) {
    struct br_item *item = request->item;
    struct br_target *target = request->own;
    if (!target)
        return;
    struct br_reply *reply = &target->reply;
    if (!item->outcome.error)
        br__item_fail(item, br__reply_parse(reply, request->reply.status));
    /* A status such as 404 that --accept calls good has no answer to test. */
    if (!item->outcome.error && request->reply.status / 100 == 2)
        br__expect_apply(item, reply);
    if (item->outcome.error && reply->body.length)
        br__item_set_text(item, &item->outcome.reply, br__reply_excerpt(reply, &reply->body));
    br__target_release(target);
    free(target);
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
