/*
 * Each lock takes a descriptor, and a shell glob can name more sources than a process may have
 * open. That limit counts for each table of descriptors, though. So any more than a few locks are
 * held by keepers: threads that have a table of their own, fill it, and sleep until the release.
 */
#include "job/locks.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/error.h"
#include "job/source_lock.h"

enum { LOCKS_WITHOUT_KEEPER = 8 };

#define KEEPER_STACK_SIZE (256 * BR_KIB)

struct source {
    dev_t device;
    ino_t inode;
    const char *path;
    struct source *next;
    struct br_source_lock lock;
};

/* Locks that lie in one table of descriptors. */
struct br_lock_set {
    struct br_lock_set *next;
    struct source *first, *rest; /* it holds those before `rest` */
    int status;                  /* why it stopped there */
    bool shared, has_keeper;
    pthread_t keeper;
    sem_t filled, released;
};

static bool is_shortage(int status) {
    return status == -EMFILE || status == -ENFILE || status == -ENOMEM;
}

/* A source that cannot be opened for another reason will fail as an item. */
static void fill(struct br_lock_set *set) {
    for (struct source *source; (source = set->rest); set->rest = source->next) {
        int status = br__source_lock_take(&source->lock, source->path, set->shared);
        if (status == -EWOULDBLOCK || is_shortage(status)) {
            set->status = status;
            return;
        }
    }
}

static void empty(struct br_lock_set *set) {
    for (struct source *source = set->first; source != set->rest; source = source->next)
        if (source->lock.fd >= 0)
            br__source_lock_release(&source->lock);
}

static void wait_for(sem_t *event) {
    while (sem_wait(event) < 0)
        continue;
}

/* The first call needs Linux 5.9, and containers often forbid the second. */
static int leave_shared_table(void) {
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        return 0;
    if (unshare(CLONE_FILES) < 0)
        return -errno;
    for (long fd = sysconf(_SC_OPEN_MAX); --fd > STDERR_FILENO;)
        close((int)fd);
    return 0;
}

static void *keep(void *user) {
    struct br_lock_set *set = user;
    set->status = leave_shared_table();
    if (!set->status)
        fill(set);
    sem_post(&set->filled);
    wait_for(&set->released);
    empty(set);
    return NULL;
}

static void fill_by_keeper(struct br_lock_set *set) {
    sem_init(&set->filled, 0, 0);
    sem_init(&set->released, 0, 0);
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, KEEPER_STACK_SIZE);
    set->has_keeper = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                      pthread_create(&set->keeper, &attributes, keep, set) == 0;
    pthread_attr_destroy(&attributes);
    if (set->has_keeper)
        wait_for(&set->filled);
    else
        set->status = -ENOMEM;
}

static int compare_sources(const void *one, const void *other) {
    const struct source *a = one, *b = other;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* A source that is named twice must not be turned away by its own lock. False without memory. */
static bool add_if_new(struct br_locks *locks, const char *path, struct source **chain) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 ||
        !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
        return true;
    struct source *source = malloc(sizeof *source);
    if (!source)
        return false;
    *source = (struct source){
        .device = status.st_dev, .inode = status.st_ino, .path = path, .next = *chain};
    struct source **found = tsearch(source, &locks->seen, compare_sources);
    if (found && *found == source)
        *chain = source;
    else
        free(source);
    return found;
}

/* Locks as many sources as one table has room for, and takes them off the chain. */
static struct br_error *add_set(struct br_locks *locks, struct source **chain, bool shared,
                                bool by_keeper) {
    struct br_lock_set *set = malloc(sizeof *set);
    if (!set)
        return br_error_no_memory();
    *set = (struct br_lock_set){
        .next = locks->sets, .first = *chain, .rest = *chain, .shared = shared};
    locks->sets = set;
    if (by_keeper)
        fill_by_keeper(set);
    else
        fill(set);
    *chain = set->rest;
    if (!set->rest || (set->status == -EMFILE && set->rest != set->first))
        return NULL;
    const char *path = set->rest->path;
    if (set->status == -EWOULDBLOCK)
        return br_error_new(BR_USAGE, "'%s' is locked by another run that is working on it", path);
    return br_error_wrap(br__error_reading(set->status), "cannot lock '%s'", path);
}

struct br_error *br__locks_take(struct br_locks *locks, const struct br_names *paths, bool shared) {
    struct source *chain = NULL;
    for (size_t i = paths->count; i--;)
        if (!add_if_new(locks, paths->all[i].name, &chain))
            return br_error_no_memory();
    struct br_error *err = NULL;
    while (!err && chain)
        err = add_set(locks, &chain, shared, paths->count > LOCKS_WITHOUT_KEEPER);
    return err;
}

void br__locks_release(struct br_locks *locks) {
    for (struct br_lock_set *set; (set = locks->sets);) {
        locks->sets = set->next;
        if (set->has_keeper) {
            sem_post(&set->released);
            pthread_join(set->keeper, NULL);
        } else {
            empty(set);
        }
        free(set);
    }
    tdestroy(locks->seen, free);
    locks->seen = NULL;
}
