/* What the options say about requests. */
#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "config/config.h"
#include "http/url.h"

enum { DEFAULT_RETRIES = 3 };

/* Without a limit, an endless body would fill the temporary folder. */
#define LARGEST_UNSAVED (1 * BR_GIB)

static struct br_error *read_headers(struct br_config *config, const struct br_strings *given) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < given->count; i++) {
        const char *text = given->items[i];
        if (*text != '@')
            err = br__headers_add(&config->web.headers, text, strlen(text));
        else if (!(err = br__headers_load(&config->web.headers, text + 1)))
            err = br__own_paths_add(&config->own, text + 1, BR_OWN_SETTING);
    }
    return br_error_wrap(err, "-H");
}

static struct br_error *read_accept(struct br_config *config, const char *text) {
    config->web.accept = br__arena_alloc(&config->arena, sizeof *config->web.accept);
    if (!config->web.accept)
        return br_error_no_memory();
    return br_error_wrap(br__statuses_parse(config->web.accept, text), "--accept");
}

static struct br_error *check_cacert(struct br_config *config, const char *path) {
    struct stat found;
    int status = stat(path, &found) < 0 || access(path, R_OK) < 0 ? -errno : 0;
    if (!status && S_ISDIR(found.st_mode))
        status = -EISDIR;
    if (status)
        return br_error_wrap(br__error_reading(status), "cannot read certificates from '%s'", path);
    return br__own_paths_add(&config->own, path, BR_OWN_SETTING);
}

static void set_post(struct br_config *config, const struct br_job_options *options) {
    const char *url = options->get ? options->get : options->post;
    char method[sizeof "DELETE"] = "POST";
    for (size_t i = 0; options->method && i <= strlen(options->method); i++)
        method[i] = (char)toupper((unsigned char)options->method[i]);
    config->post = (struct br_post_settings){
        .web = &config->web,
        .reader = &config->reader,
        .url = br__config_copy(config, url),
        .origin = br__config_printf(config, "%.*s", (int)br__url_origin_length(url), url),
        .method = options->get ? "GET" : br__config_copy(config, method),
        .expect = br__config_copy_all(config, options->expect),
        .has_fields = options->records,
        .sends_key = options->idempotency_key,
        .repeats_safely =
            options->idempotency_key || strcmp(method, "PUT") == 0 || strcmp(method, "DELETE") == 0,
        .dry_run = options->dry_run,
    };
}

struct br_error *br__config_load_web(struct br_config *config,
                                     const struct br_job_options *options) {
    struct br_web_settings *web = &config->web;
    web->is_traced = options->trace;
    web->retry.retries = options->has_retries ? options->retries : DEFAULT_RETRIES;
    web->retry.backoff = BR_BACKOFF_DEFAULT;
    if (options->retry_delay_ms)
        web->retry.backoff.base_ms = options->retry_delay_ms;
    web->largest_body = options->read.max_size;
    if (!web->largest_body)
        web->largest_body = options->save ? UINT64_MAX : LARGEST_UNSAVED;
    web->http = BR_HTTP_OPTIONS_DEFAULT;
    web->http.per_host = options->per_host;
    web->http.interval_ns = options->interval_ns;
    web->http.retry_delay_ms = web->retry.backoff.base_ms;
    web->http.timeout_ms = options->timeout_ms;
    web->http.cacert = br__config_copy(config, options->cacert);
    web->http.insecure = options->insecure;
    if (options->post || options->get)
        set_post(config, options);
    struct br_error *err = read_headers(config, &options->headers);
    if (!err && options->accept)
        err = read_accept(config, options->accept);
    return err || !options->cacert ? err : check_cacert(config, options->cacert);
}
