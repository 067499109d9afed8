#include "step/request/target.h"

#include "base/text.h"
#include "http/library.h"
#include "http/url.h"
#include "item/template.h"
#include "item/web.h"

static bool varies_by_item(const struct br_post_settings *settings) {
    struct br_subject subject = {.is_record = settings->has_fields, .in_url = true};
    bool varies = br__template_refers_to(settings->url, &subject);
    for (const struct curl_slist *line = settings->web->headers.first; line; line = line->next)
        varies = varies || br__template_has_placeholder(line->data, settings->has_fields);
    return varies;
}

struct br_error *br__target_check(const struct br_post_settings *settings, struct br_http *http,
                                  const char *option) {
    if (br__template_has_placeholder(settings->origin, settings->has_fields))
        return br_error_new(BR_USAGE, "%s cannot have a placeholder in its host", option);
    if (settings->groups->is_batched && varies_by_item(settings))
        return br_error_new(BR_USAGE, "with --batch, a request holds many records, so its address "
                                      "and headers cannot have a placeholder");
    struct br_error *err = br__template_check_url(settings->url, settings->has_fields);
    if (!err)
        err = br__http_check_url(http, settings->origin);
    return br_error_wrap(err, "%s", option);
}

static struct br_error *fill_address(const struct br_post_settings *settings,
                                     const struct br_item *item, struct br_buf *url) {
    struct br_subject subject = {.item = item};
    struct br_error *err = br__template_fill(url, settings->url, &subject, BR_IN_URL_PATH);
    br__subject_release(&subject);
    br__buf_text(url);
    return err ? err : br__buf_error(url);
}

struct br_error *br__target_open(struct br_target *target, const struct br_post_settings *settings,
                                 struct br_request *request) {
    *target = (struct br_target){.reply = {.settings = settings, .request = &request->http}};
    struct br_error *err = fill_address(settings, request->item, &target->url);
    request->own = target;
    request->http.url = target->url.data;
    return err;
}

void br__target_release(struct br_target *target) {
    br__reply_release(&target->reply);
    br__buf_release(&target->url);
}

static struct br_reply *reply_of(struct br_request *request) {
    struct br_target *target = request->own;
    return &target->reply;
}

static struct br_error *open_reply(const struct br_exchange *exchange, void *user) {
    br__reply_open(reply_of(user), exchange);
    return NULL;
}

static struct br_error *add_to_reply(const char *bytes, size_t length, void *user) {
    return br__reply_add(reply_of(user), bytes, length);
}

const struct br_http_sink br__target_sink = {.open = open_reply, .write = add_to_reply};

static void add_line(struct br_buf *line, const char *method, const char *url,
                     const struct br_buf *body) {
    struct br_buf shown = {0};
    br__url_add_redacted(&shown, url);
    const char *address = br__buf_text(&shown);
    /* The query of a post may hold a secret under any name. That of a lookup is its point. */
    if (body) {
        br__buf_printf(line, "%s %.*s ", method, (int)strcspn(address, "?#"), address);
        br__buf_add_buf(line, body);
    } else {
        br__buf_printf(line, "%s ", method);
        br__text_add_shell(line, address);
    }
    line->failed |= shown.failed;
    br__buf_release(&shown);
}

void br__target_plan(const struct br_post_settings *settings, struct br_item *item,
                     const struct br_buf *body) {
    struct br_headers headers = {0};
    struct br_buf url = {0}, line = {0};
    struct br_error *err = fill_address(settings, item, &url);
    if (!err)
        err = br__web_fill_headers(settings->web, item, &headers);
    if (!err) {
        add_line(&line, settings->method, url.data, body);
        err = br__buf_error(&line);
    }
    if (!err)
        br__item_plan(item, br__buf_text(&line));
    br__item_fail(item, err);
    br__headers_release(&headers);
    br__buf_release(&url);
    br__buf_release(&line);
}
