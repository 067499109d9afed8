#include "http/stand_ins.h"

#include <strings.h>

#include "base/text.h"
#include "http/library.h"
#include "http/url.h"

static void add_encoded(struct br_buf *out, const char *text) {
    br__text_add_percent_encoded(out, text, strlen(text), BR_UNRESERVED);
}

static const char *find_host(const char *url, size_t *length) {
    const char *authority = br__url_authority(url, length);
    const char *at = memrchr(authority, '@', *length);
    if (!at)
        return authority;
    *length -= (size_t)(at + 1 - authority);
    return at + 1;
}

static bool have_same_origin(const char *a, const char *b) {
    size_t a_length, b_length;
    const char *a_host = find_host(a, &a_length), *b_host = find_host(b, &b_length);
    return a_length == b_length && strncasecmp(a_host, b_host, a_length) == 0;
}

/* The first test compares the schemes of two addresses, or the names of two headers. */
static bool belongs_in(const struct br_secret *secret, const char *text) {
    if (strncasecmp(secret->within, text, strcspn(text, ":") + 1) != 0)
        return false;
    return !br__url_is_web(secret->within) || have_same_origin(secret->within, text);
}

static const struct br_secret *secret_at(const struct br_secrets *secrets, const char *text,
                                         const char *at) {
    for (size_t i = 0; i < secrets->count; i++) {
        const struct br_secret *secret = &secrets->items[i];
        if (strncmp(at, secret->stand_in, strlen(secret->stand_in)) == 0 &&
            belongs_in(secret, text))
            return secret;
    }
    return NULL;
}

static void fill(struct br_buf *out, const struct br_secrets *secrets, const char *text,
                 bool is_url) {
    const char *path = text + br__url_origin_length(text);
    for (const char *at = text; *at;) {
        const struct br_secret *secret = secret_at(secrets, text, at);
        if (!secret) {
            br__buf_add_char(out, *at++);
            continue;
        }
        if (is_url && (at < path || at[-1] == '='))
            add_encoded(out, secret->value);
        else
            br__buf_add_text(out, secret->value);
        at += strlen(secret->stand_in);
    }
}

void br__stand_ins_fill_url(struct br_buf *out, const struct br_secrets *secrets, const char *url) {
    fill(out, secrets, url, true);
}

struct br_error *br__stand_ins_fill_headers(struct br_headers *out,
                                            const struct br_secrets *secrets,
                                            const struct br_headers *given) {
    struct br_buf line = {0};
    struct br_error *err = NULL;
    for (const struct curl_slist *node = given->first; !err && node; node = node->next) {
        br__buf_clear(&line);
        fill(&line, secrets, node->data, false);
        if (!(err = br__buf_error(&line)))
            err = br__headers_add(out, line.data, line.length);
    }
    br__buf_release(&line);
    return err;
}

static void add_basic_login(struct br_buf *out, const struct br_secrets *secrets,
                            const char *address) {
    struct br_buf url = {0};
    br__stand_ins_fill_url(&url, secrets, address);
    br__url_add_basic_login(out, br__buf_text(&url));
    out->failed |= url.failed;
    br__buf_release(&url);
}

struct br_error *br__stand_ins_list_secrets(struct br_headers *known,
                                            const struct br_secrets *secrets) {
    struct br_buf line = {0};
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < secrets->count; i++) {
        const struct br_secret *secret = &secrets->items[i];
        br__buf_clear(&line);
        br__buf_add_text(&line, "Secret: ");
        add_encoded(&line, secret->value);
        br__buf_printf(&line, " %s ", secret->value);
        if (br__url_is_web(secret->within))
            add_basic_login(&line, secrets, secret->within);
        if (!(err = br__buf_error(&line)))
            err = br__headers_add_once(known, line.data, line.length);
    }
    br__buf_release(&line);
    return err;
}

static void replace_all(struct br_buf *text, const char *from, const char *to) {
    struct br_buf changed = {.failed = text->failed};
    const char *rest = br__buf_text(text);
    for (const char *at; *from && (at = strstr(rest, from)); rest = at + strlen(from))
        br__buf_printf(&changed, "%.*s%s", (int)(at - rest), rest, to);
    br__buf_add_text(&changed, rest);
    br__buf_release(text);
    *text = changed;
}

void br__stand_ins_restore(struct br_buf *url, const struct br_secrets *secrets) {
    struct br_buf form = {0};
    for (size_t i = 0; i < secrets->count; i++) {
        const struct br_secret *secret = &secrets->items[i];
        /* The address may be shown without its query, which the value may reach into. */
        br__buf_clear(&form);
        br__buf_add(&form, secret->value, strcspn(secret->value, "?#"));
        replace_all(url, br__buf_text(&form), secret->stand_in);
        br__buf_clear(&form);
        add_encoded(&form, secret->value);
        replace_all(url, br__buf_text(&form), secret->stand_in);
        if (form.failed)
            br__buf_clear(url);
    }
    br__buf_release(&form);
}
