/* What the options say about requests. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "config/config.h"
#include "http/url.h"
#include "stream/whole_text.h"

enum { DEFAULT_RETRIES = 3 };

/* Without a limit, an endless body would fill the temporary folder. */
#define LARGEST_UNSAVED (1 * BR_GIB)

static struct br_error *read_header_file(struct br_config *config, const char *path,
                                         struct br_headers *headers) {
    struct br_buf text = {0};
    struct br_error *err = br__whole_text_load(path, &text);
    if (!err)
        err = br__headers_add_lines(headers, text.data, text.length);
    br__buf_release(&text);
    if (err)
        return br_error_wrap(err, "cannot read headers from '%s'", path);
    return br__own_paths_add(&config->own, path, BR_OWN_SETTING);
}

static struct br_error *read_headers(struct br_config *config, const struct br_strings *given,
                                     struct br_headers *headers) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < given->count; i++) {
        const char *text = given->items[i];
        if (*text == '@')
            err = read_header_file(config, text + 1, headers);
        else
            err = br__headers_add(headers, text, strlen(text));
    }
    return err;
}

static struct br_error *read_accept(struct br_config *config, const char *text) {
    config->web.accept = br__arena_alloc(&config->arena, sizeof *config->web.accept);
    if (!config->web.accept)
        return br_error_no_memory();
    return br_error_wrap(br__statuses_parse(config->web.accept, text), "--accept");
}

static struct br_error *check_file(struct br_config *config, const char *path,
                                   const char *content) {
    if (!path)
        return NULL;
    struct stat found;
    int status = stat(path, &found) < 0 || access(path, R_OK) < 0 ? -errno : 0;
    if (!status && S_ISDIR(found.st_mode))
        status = -EISDIR;
    if (status)
        return br_error_wrap(br__error_reading(status), "cannot read %s from '%s'", content, path);
    return br__own_paths_add(&config->own, path, BR_OWN_SETTING);
}

static struct br_secrets copy_secrets(struct br_config *config, struct br_secrets given) {
    struct br_secret *items = br__arena_alloc(&config->arena, given.count * sizeof *items);
    config->is_out_of_memory |= !items;
    for (size_t i = 0; items && i < given.count; i++)
        items[i] = (struct br_secret){.stand_in = br__config_copy(config, given.items[i].stand_in),
                                      .value = br__config_copy(config, given.items[i].value),
                                      .within = br__config_copy(config, given.items[i].within)};
    return (struct br_secrets){items, items ? given.count : 0};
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
        .repeats_safely = options->idempotency_key || br__method_overwrites(method),
        .dry_run = options->dry_run,
    };
}

/* An empty variable counts as unset. */
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *find_cacert(const struct br_job_options *options) {
    if (options->cacert)
        return options->cacert;
    const char *bundle = variable("CURL_CA_BUNDLE");
    return bundle ? bundle : variable("SSL_CERT_FILE");
}

static const char *find_netrc(struct br_config *config) {
    const char *path = variable("NETRC"), *home = variable("HOME");
    if (path)
        return br__config_copy(config, path);
    return br__config_printf(config, "%s/.netrc", home ? home : "~");
}

static struct br_error *read_credentials(struct br_config *config,
                                         const struct br_job_options *options) {
    struct br_http_options *http = &config->web.http;
    config->web.header_command = br__config_copy(config, options->header_command);
    http->cacert = br__config_copy(config, find_cacert(options));
    http->cert = br__config_copy(config, options->cert);
    http->cert_key = br__config_copy(config, options->cert_key);
    http->netrc = options->netrc ? find_netrc(config) : NULL;
    struct br_error *err = check_file(config, options->cacert, "certificates");
    if (!err)
        err = check_file(config, options->cert, "a certificate");
    if (!err)
        err = check_file(config, options->cert_key, "a key");
    return err ? err : check_file(config, http->netrc, "passwords");
}

static bool parse_page_rule(struct br_config *config, const char *text) {
    struct br_page_rule *rule = &config->web.page_rule;
    size_t length = strcspn(text, "=&#? ");
    if (!length || text[length] != '=')
        return false;
    const char *how = text + length + 1;
    rule->name = br__config_printf(config, "%.*s", (int)length, text);
    if (*how == '/')
        rule->kind = BR_PAGE_BY_CURSOR;
    else if (strncmp(how, "last:/", strlen("last:/")) == 0)
        rule->kind = BR_PAGE_BY_LAST_RECORD;
    else if (strcmp(how, "number") == 0)
        rule->kind = BR_PAGE_BY_NUMBER;
    else if (strcmp(how, "offset") == 0)
        rule->kind = BR_PAGE_BY_OFFSET;
    else
        return false;
    rule->pointer = br__config_copy(config, strchr(how, '/'));
    return true;
}

static struct br_error *read_page_rule(struct br_config *config,
                                       const struct br_job_options *options) {
    if (options->next)
        config->web.page_rule = (struct br_page_rule){
            .kind = BR_PAGE_BY_ADDRESS, .pointer = br__config_copy(config, options->next)};
    if (!options->page || parse_page_rule(config, options->page))
        return NULL;
    return br_error_new(
        BR_USAGE, "--page takes NAME=/pointer, NAME=last:/pointer, NAME=number or NAME=offset");
}

static void set_limits(struct br_web_settings *web, const struct br_job_options *options) {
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
}

struct br_error *br__config_load_web(struct br_config *config,
                                     const struct br_job_options *options) {
    struct br_web_settings *web = &config->web;
    set_limits(web, options);
    web->is_traced = options->trace;
    web->http.insecure = options->insecure;
    web->http.stand_ins = copy_secrets(config, options->secrets);
    if (options->post || options->get)
        set_post(config, options);
    struct br_error *err =
        br_error_wrap(read_headers(config, &options->headers, &web->headers), "-H");
    if (!err)
        err = br_error_wrap(read_headers(config, &options->source_headers, &web->page_headers),
                            "--source-header");
    if (!err)
        err = read_page_rule(config, options);
    if (!err && options->accept)
        err = read_accept(config, options->accept);
    return err ? err : read_credentials(config, options);
}
