#include "http/client.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "http/attempt.h"
#include "http/stand_ins.h"

struct br_http *br__http_new(struct br_runtime *runtime, const struct br_http_options *options) {
    struct br_http *http = malloc(sizeof *http);
    if (!http)
        return NULL;
    *http = (struct br_http){
        .runtime = runtime, .options = *options, .sign_in.source = options->header_source};
    struct br_error *err = br__stand_ins_list_secrets(&http->secrets, &options->stand_ins);
    if (!err && (http->gate = br__gate_new(runtime, &http->options)))
        return http;
    br_error_free(err);
    br__headers_release(&http->secrets);
    free(http);
    return NULL;
}

void br__http_free(struct br_http *http) {
    if (!http)
        return;
    br__transport_free(http->transport);
    br__gate_free(http->gate);
    br__origins_release(&http->origins);
    br__sign_in_release(&http->sign_in);
    br__headers_release(&http->secrets);
    free(http);
}

struct br_runtime *br__http_runtime(const struct br_http *http) {
    return http->runtime;
}

struct br_gate *br__http_gate(struct br_http *http) {
    return http->gate;
}

const struct br_headers *br__http_secrets(const struct br_http *http) {
    return &http->secrets;
}

static struct br_error *find_origin(struct br_http *http, const char *url, const char **origin) {
    struct br_error *err = http->transport ? NULL : br__curl_load();
    if (err)
        return err;
    /* libcurl 8 takes descriptors as it starts, and does not say why it cannot. */
    errno = 0;
    if (!http->transport &&
        !(http->transport = br__transport_new(http->runtime, &http->options, &http->secrets)))
        return errno == EMFILE ? br_error_retryable(br__error_system(BR_NETWORK, -EMFILE))
                               : br_error_no_memory();
    return br__origins_find(&http->origins, url, origin);
}

struct br_error *br__http_check_url(struct br_http *http, const char *url) {
    const char *origin;
    return find_origin(http, url, &origin);
}

struct br_error *br__http_queue(struct br_http *http, struct br_queue_place *place, const char *url,
                                bool ahead, br_callback_fn *callback, void *user) {
    const char *origin = NULL;
    struct br_error *err = find_origin(http, url, &origin);
    return err ? err : br__gate_enter(http->gate, place, origin, ahead, callback, user);
}
