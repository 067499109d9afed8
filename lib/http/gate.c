/*
 * Evenly spaced starts are not enough to keep a rate as a server counts it: a request that has to
 * connect first arrives late, among later ones. So a host also remembers when the requests of its
 * last second really went out, and holds one back until the oldest of those has aged.
 */
#include "http/gate.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Starts are spaced a little wider than asked, since the network too moves arrivals about. */
enum { RATE_MARGIN_PERCENT = 1, MOST_REMEMBERED_SENDS = 64 };

struct br_gate {
    struct br_runtime *runtime;
    const struct br_http_options *options;
    struct br_limiter *limiter;
    uint64_t interval_ns;
    unsigned remembered_sends; /* 0 without a rate */
    void *hosts;               /* a tsearch() tree */
    uint64_t clock;            /* counts the requests that were served */
};

/* It lives while requests queue for it or run. One that has refused a request is remembered to the
 * end. */
struct br_host {
    const char *origin; /* first, so that a pointer to a string can be the key of a search */
    struct br_gate *gate;
    struct br_limiter *limiter;
    size_t places;
    unsigned running, limit;
    unsigned served;    /* since `limit` last changed */
    unsigned round;     /* how often `limit` was halved */
    uint64_t served_at; /* on the gate's clock */
    uint64_t paused_until_ns;
    uint64_t refusing_since_ns; /* 0 while it serves */
    unsigned starts;
    uint64_t sent_ns[]; /* a ring, by the number of the start; the origin's text follows it */
};

static unsigned host_limit(const struct br_gate *gate) {
    const struct br_http_options *options = gate->options;
    return options->per_host ? BR_MIN(options->per_host, options->limit) : options->limit;
}

static int compare_hosts(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static void free_host(void *user) {
    struct br_host *host = user;
    br_limiter_free(host->limiter);
    free(host);
}

static struct br_host *find_host(struct br_gate *gate, const char *origin) {
    struct br_host **found = tfind(&origin, &gate->hosts, compare_hosts);
    if (found)
        return *found;
    size_t size = strlen(origin) + 1, ring = gate->remembered_sends * sizeof(uint64_t);
    struct br_host *host = calloc(1, sizeof *host + ring + size);
    if (!host)
        return NULL;
    host->origin = memcpy((char *)host->sent_ns + ring, origin, size);
    host->gate = gate;
    host->limit = host_limit(gate);
    host->limiter =
        br_limiter_new(gate->runtime, &(struct br_limiter_options){.limit = host->limit});
    if (host->limiter && tsearch(host, &gate->hosts, compare_hosts))
        return host;
    free_host(host);
    return NULL;
}

struct br_gate *br__gate_new(struct br_runtime *runtime, const struct br_http_options *options) {
    struct br_gate *gate = malloc(sizeof *gate);
    if (!gate)
        return NULL;
    *gate = (struct br_gate){.runtime = runtime, .options = options, .clock = 1};
    uint64_t interval_ns = options->interval_ns;
    if (interval_ns) {
        uint64_t each_second = BR_MAX(1000 * BR_NS_PER_MS / interval_ns, 1);
        /* In equal parts of a second, so that what holds for each part holds for the whole. */
        uint64_t parts = (each_second - 1) / MOST_REMEMBERED_SENDS + 1;
        gate->remembered_sends = (unsigned)(each_second / parts);
        gate->interval_ns = interval_ns + interval_ns / 100 * RATE_MARGIN_PERCENT;
    }
    gate->limiter =
        br_limiter_new(runtime, &(struct br_limiter_options){.limit = options->limit,
                                                             .interval_ns = gate->interval_ns});
    if (gate->limiter)
        return gate;
    free(gate);
    return NULL;
}

void br__gate_free(struct br_gate *gate) {
    if (!gate)
        return;
    tdestroy(gate->hosts, free_host);
    br_limiter_free(gate->limiter);
    free(gate);
}

static void queue_at_host(struct br_queue_place *place, bool ahead);

static void pause_host(struct br_host *host, uint64_t now, uint64_t ms) {
    host->paused_until_ns = BR_MAX(host->paused_until_ns, now + ms * BR_NS_PER_MS);
    br_limiter_pause(host->limiter, ms);
}

/* The host may have asked us to slow down, or fallen behind the rate, while the request queued. */
static bool is_ready(struct br_host *host) {
    const struct br_gate *gate = host->gate;
    if (!host->round && !gate->interval_ns)
        return true;
    uint64_t now = uv_hrtime();
    unsigned sends = gate->remembered_sends;
    uint64_t oldest = sends ? host->sent_ns[host->starts % sends] : 0;
    uint64_t due = oldest ? oldest + sends * gate->interval_ns : 0;
    if (now + BR_NS_PER_MS < due)
        pause_host(host, now, (due - now) / BR_NS_PER_MS);
    return host->running < host->limit && now >= host->paused_until_ns;
}

static void on_run_slot(void *user) {
    struct br_queue_place *place = user;
    struct br_host *host = place->host;
    if (!is_ready(host)) {
        queue_at_host(place, true);
        br_limiter_release(host->limiter);
        br_limiter_decline(host->gate->limiter);
        return;
    }
    place->number = host->starts++;
    br__place_sent(place);
    host->running++;
    place->round = host->round;
    place->state = BR_PLACE_RUNNING;
    place->callback(place->user);
}

static void on_host_slot(void *user) {
    struct br_queue_place *place = user;
    place->state = BR_PLACE_AT_RUN;
    br_limiter_enqueue(place->host->gate->limiter, &place->ticket, place->ahead, on_run_slot,
                       place);
}

static void queue_at_host(struct br_queue_place *place, bool ahead) {
    place->state = BR_PLACE_AT_HOST;
    br_limiter_enqueue(place->host->limiter, &place->ticket, ahead, on_host_slot, place);
}

struct br_error *br__gate_enter(struct br_gate *gate, struct br_queue_place *place,
                                const char *origin, bool ahead, br_callback_fn *callback,
                                void *user) {
    struct br_host *host = find_host(gate, origin);
    if (!host)
        return br_error_no_memory();
    host->places++;
    br__place_leave(place);
    place->host = host;
    place->callback = callback;
    place->user = user;
    place->ahead = ahead;
    if (!place->since)
        place->since = gate->clock;
    queue_at_host(place, ahead);
    return NULL;
}

void br__place_leave(struct br_queue_place *place) {
    struct br_host *host = place->host;
    if (place->state == BR_PLACE_NONE)
        return;
    br_ticket_cancel(&place->ticket);
    if (place->state == BR_PLACE_RUNNING) {
        host->running--;
        br_limiter_release(host->gate->limiter);
    }
    if (place->state != BR_PLACE_AT_HOST)
        br_limiter_release(host->limiter);
    place->state = BR_PLACE_NONE;
    if (--host->places == 0 && !host->round) {
        tdelete(host, &host->gate->hosts, compare_hosts);
        free_host(host);
    }
}

void br__place_sent(const struct br_queue_place *place) {
    struct br_host *host = place->host;
    unsigned sends = host->gate->remembered_sends;
    if (sends)
        host->sent_ns[place->number % sends] = uv_hrtime();
}

static void set_limit(struct br_host *host, unsigned limit) {
    host->limit = limit;
    host->served = 0;
    br_limiter_set_limit(host->limiter, limit);
}

void br__place_served(struct br_queue_place *place) {
    struct br_host *host = place->host;
    host->served_at = ++host->gate->clock;
    host->refusing_since_ns = 0;
    if (host->limit < host_limit(host->gate) && place->round == host->round &&
        ++host->served >= host->limit)
        set_limit(host, host->limit + 1);
}

/*
 * A quarter of the time that the host has been refusing, so we are back at most a quarter late,
 * whether its quota is by the millisecond or by the second.
 */
static uint64_t guess_pause_ms(const struct br_host *host, uint64_t now) {
    uint64_t delay_ms = host->gate->options->retry_delay_ms;
    uint64_t quarter_ms = (now - host->refusing_since_ns) / BR_NS_PER_MS / 4;
    return BR_MIN(BR_MAX(quarter_ms, delay_ms / 32), 4 * delay_ms);
}

bool br__place_refused(struct br_queue_place *place, uint64_t ms) {
    struct br_host *host = place->host;
    uint64_t now = uv_hrtime();
    if (!host->refusing_since_ns)
        host->refusing_since_ns = now;
    pause_host(host, now, ms ? ms : guess_pause_ms(host, now));
    /* Requests that were under way together are refused together, and that is one message. */
    if (place->round == host->round) {
        host->round++;
        set_limit(host, BR_MAX(host->limit / 2, 1));
    }
    bool progressed = host->served_at > place->since;
    place->since = host->gate->clock;
    return progressed;
}

bool br__gate_has_room(const struct br_gate *gate) {
    return br_limiter_has_room(gate->limiter);
}

unsigned br__gate_peak(const struct br_gate *gate) {
    return (unsigned)br_limiter_peak(gate->limiter);
}
