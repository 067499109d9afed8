#include "http/transport.h"

#include <stdlib.h>

static struct br_link *idle_list(struct br_transport *transport,
                                 const struct br_exchange *exchange) {
    return exchange->upload ? &transport->idle_for_uploads : &transport->idle_for_gets;
}

void br__transfer_free(struct br_transfer *transfer) {
    br__curl.easy_cleanup(transfer->easy);
    if (transfer->connection)
        br__curl.share_cleanup(transfer->connection);
    br_timer_free(transfer->timer);
    free(transfer);
}

void br__transport_keep(struct br_transfer *transfer) {
    br__list_append(idle_list(transfer->transport, transfer->exchange), &transfer->link);
}

struct br_transfer *br__transport_take_idle(struct br_transport *transport,
                                            const struct br_exchange *exchange) {
    struct br_link *idle = idle_list(transport, exchange);
    uint64_t now_ms = uv_now(br_runtime_loop(transport->runtime));
    size_t resting = 0;
    BR_LIST_EACH (link, idle) {
        struct br_transfer *transfer = BR_CONTAINER(link, struct br_transfer, link);
        enum br_reuse reuse = transfer->connection
                                  ? br__reuse_judge(&transfer->history, &transport->server, now_ms)
                                  : BR_REUSE_NOW;
        if (reuse == BR_REUSE_LATER &&
            ++resting <= (BR_HTTP_IDLE_PER_SLOT - 1) * (size_t)transport->options->limit)
            continue;
        br__list_remove(link);
        if (reuse == BR_REUSE_NOW)
            return transfer;
        br__transfer_free(transfer);
    }
    return NULL;
}

struct br_transport *br__transport_new(struct br_runtime *runtime,
                                       const struct br_http_options *options,
                                       struct br_headers *secrets) {
    struct br_transport *transport = malloc(sizeof *transport);
    if (!transport)
        return NULL;
    size_t kept =
        (size_t)BR_HTTP_IDLE_PER_SLOT * options->limit + BR_MIN(options->spare, BR_HTTP_MOST_SPARE);
    *transport = (struct br_transport){
        .runtime = runtime,
        .options = options,
        .secrets = secrets,
        .multi = br__multi_new(runtime, kept, br__transfer_done),
    };
    br__list_init(&transport->idle_for_gets);
    br__list_init(&transport->idle_for_uploads);
    if (!transport->multi) {
        free(transport);
        return NULL;
    }
    if (options->never_multiplexes)
        br__multi_stop_multiplexing(transport->multi);
    return transport;
}

void br__transport_free(struct br_transport *transport) {
    if (!transport)
        return;
    BR_LIST_EACH (link, &transport->idle_for_gets)
        br__transfer_free(BR_CONTAINER(link, struct br_transfer, link));
    BR_LIST_EACH (link, &transport->idle_for_uploads)
        br__transfer_free(BR_CONTAINER(link, struct br_transfer, link));
    br__multi_free(transport->multi);
    br_workers_free(transport->readers);
    free(transport);
}
