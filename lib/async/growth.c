/*
 * Little CPU time does not show that threads wait on storage, since on a busy machine they wait for
 * a CPU, and more of them would only add to the queue. So the kernel is asked whether a disk has
 * been read or, since that leaves out network shares, which threads are asleep.
 */
#include "async/growth.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cpus.h"

enum { LOOKS_BEFORE_GROWING = 2 };

/* Files that take longer are large, and more of those at once would only make a disk seek. */
#define LONGEST_READ_NS (500 * BR_NS_PER_MS)

static bool has_idle_cpus(struct br_growth *growth, uint64_t now) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    uint64_t cpu_ns = (uint64_t)used.tv_sec * 1000 * BR_NS_PER_MS + (uint64_t)used.tv_nsec;
    bool is_idle = (cpu_ns - growth->cpu_ns) * 4 < (now - growth->looked_ns) * br__cpu_count() * 3;
    growth->cpu_ns = cpu_ns;
    growth->looked_ns = now;
    return is_idle;
}

static bool has_read_disk(struct br_growth *growth) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    bool has_read = usage.ru_inblock > growth->blocks_read;
    growth->blocks_read = usage.ru_inblock;
    return has_read;
}

static bool is_asleep(pid_t thread) {
    char text[64];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text);
    close(fd);
    /* The state follows the thread's name, which is in brackets. */
    const char *name_end = length > 2 ? memrchr(text, ')', (size_t)length - 2) : NULL;
    return name_end && (name_end[2] == 'D' || name_end[2] == 'S');
}

/* The threads are looked at without the pool's mutex, or they would be found waiting for that. */
static bool are_most_waiting(struct br_thread_pool *pool, uint64_t now, bool is_disk_read) {
    struct br_running_work running[BR_MOST_GROWN_THREADS];
    size_t count = br__thread_pool_list_running(pool, running, BR_COUNT(running)), waiting = 0;
    if (count < pool->allowed)
        return false;
    for (size_t i = 0; i < count; i++)
        waiting += running[i].started_ns + LONGEST_READ_NS > now &&
                   (is_disk_read || is_asleep(running[i].thread));
    return waiting * 4 >= count * 3;
}

void br__growth_look(struct br_growth *growth, struct br_thread_pool *pool) {
    if (pool->allowed >= growth->most || growth->finished < pool->allowed)
        return;
    uint64_t now = uv_hrtime();
    bool is_disk_read = has_read_disk(growth);
    bool is_waiting = has_idle_cpus(growth, now) && are_most_waiting(pool, now, is_disk_read);
    growth->waiting_looks = is_waiting ? growth->waiting_looks + 1 : 0;
    if (growth->waiting_looks < LOOKS_BEFORE_GROWING)
        return;
    br__thread_pool_allow(pool, BR_MIN(2 * pool->allowed, growth->most));
    growth->waiting_looks = 0;
    growth->finished = 0;
}
