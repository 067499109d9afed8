#include "job/limits.h"

#include <dirent.h>
#include <limits.h>
#include <malloc.h>
#include <sys/resource.h>

#include "async/growth.h"
#include "base/cpus.h"
#include "base/text.h"

/* For the loop, the sources, the spools, a report's draft and what libraries open in passing. */
enum { INCIDENTAL_DESCRIPTORS = 12 };

/* The address space for a thread's stack and buffers, and for each heap that malloc() reserves. */
#define THREAD_SPACE (16 * BR_MIB)
#define HEAP_SPACE (64 * BR_MIB)

static rlim_t count_open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    rlim_t count = folder ? 0 : INCIDENTAL_DESCRIPTORS;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

/* How many more descriptors may be opened. Raises the soft limit if that is fewer than `wanted`. */
static rlim_t claim_descriptors(rlim_t wanted, rlim_t *allowed) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return wanted;
    rlim_t taken = count_open_descriptors() + INCIDENTAL_DESCRIPTORS;
    struct rlimit raised = {BR_MIN(taken + wanted, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    *allowed = limit.rlim_cur;
    return limit.rlim_cur > taken ? BR_MIN(limit.rlim_cur - taken, UINT_MAX) : 0;
}

static rlim_t memory_limit(void) {
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) < 0 || getrlimit(RLIMIT_DATA, &data) < 0)
        return RLIM_INFINITY;
    return BR_MIN(space.rlim_cur, data.rlim_cur);
}

/* Gives the highest limit that it had to lower, or 0. */
static unsigned lower_to(struct br_limits *limits, const struct br_route *route, rlim_t most,
                         bool threads_only) {
    unsigned wanted = 0;
    for (size_t i = 0; i < route->count; i++) {
        if (limits->of_step[i] <= most ||
            (threads_only && !route->steps[i].kind->has_thread_per_slot))
            continue;
        wanted = BR_MAX(wanted, limits->of_step[i]);
        limits->of_step[i] = (unsigned)most;
    }
    return wanted;
}

static void fit_descriptors(struct br_limits *limits, const struct br_route *route,
                            const struct br_callbacks *callbacks) {
    rlim_t each = 0, allowed = 0;
    for (size_t i = 0; i < route->count; i++)
        each += route->steps[i].kind->descriptors;
    each = BR_MAX(each, 1);
    rlim_t room = claim_descriptors(limits->highest * each, &allowed);
    limits->highest = (unsigned)BR_MIN(limits->highest, BR_MAX(room / each, 1));
    limits->spare_descriptors = (unsigned)(room - BR_MIN(room, limits->highest * each));
    unsigned wanted = lower_to(limits, route, limits->highest, false);
    if (wanted)
        br__notice(callbacks,
                   "lowering --limit from %u to %u, since only %llu files may be open (ulimit -n)",
                   wanted, limits->highest, (unsigned long long)allowed);
}

/* Threads get half of a limited address space. The rest is for the program and its documents. */
static void fit_threads(struct br_limits *limits, const struct br_route *route,
                        const struct br_callbacks *callbacks) {
    rlim_t allowed = memory_limit(), thread_pools = 0;
    for (size_t i = 0; i < route->count; i++)
        thread_pools += route->steps[i].kind->has_thread_per_slot;
    if (allowed == RLIM_INFINITY || !thread_pools)
        return;
    /* By default each thread would reserve a heap of its own. */
    mallopt(M_ARENA_MAX, (int)BR_MIN(BR_MAX(allowed / 8 / HEAP_SPACE, 1), INT_MAX));
    rlim_t most = BR_MAX(allowed / 2 / THREAD_SPACE / thread_pools, 1);
    unsigned wanted = lower_to(limits, route, most, true);
    if (wanted)
        br__notice(callbacks,
                   "lowering the number of threads from %u to %u, since memory is limited "
                   "to %s (ulimit -v or -d)",
                   wanted, (unsigned)most, br__text_size(allowed).text);
}

/* Only with what is to spare, so that nothing else has to be lowered for it. */
static void let_readers_grow(struct br_limits *limits) {
    if (limits->spare_descriptors < 2 * BR_MOST_GROWN_THREADS || memory_limit() != RLIM_INFINITY)
        return;
    limits->most_readers = BR_MOST_GROWN_THREADS;
    limits->spare_descriptors -= BR_MOST_GROWN_THREADS;
}

static unsigned default_limit(const struct br_step_kind *kind) {
    unsigned cpus = kind->scales_with_cpus ? br__cpu_count() : 0;
    return BR_MAX(cpus, kind->least_limit);
}

struct br_limits br__limits_choose(const struct br_route *route, const struct br_config *config) {
    struct br_limits limits = {.requests = 1};
    for (size_t i = 0; i < route->count; i++) {
        limits.of_step[i] = config->limit ? config->limit : default_limit(route->steps[i].kind);
        limits.highest = BR_MAX(limits.highest, limits.of_step[i]);
    }
    fit_descriptors(&limits, route, &config->callbacks);
    fit_threads(&limits, route, &config->callbacks);
    if (!config->limit)
        let_readers_grow(&limits);
    for (size_t i = 0; i < route->count; i++)
        if (route->steps[i].kind->makes_requests)
            limits.requests = limits.of_step[i];
    return limits;
}
