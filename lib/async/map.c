#include <batchrun/pool.h>

#include <stdlib.h>

#include "async/gather.h"
#include "async/runtime.h"

struct map {
    struct br_map_options options;
    struct br_pool *pool;
    struct br_gather gather;
    struct br_promise *promise;
    struct br_waiter waiter;
};

struct entry {
    struct br_waiter waiter;
    struct map *map;
    size_t index;
    void *item;
    br_destroy_fn *destroy;
};

static void on_entry(struct br_promise *settled, void *user) {
    struct entry *entry = user;
    br__gather_put(&entry->map->gather, entry->index, settled);
    if (entry->destroy)
        entry->destroy(entry->item);
    br_pool_leave(entry->map->pool, 0);
    free(entry);
}

static void begin(struct br_pool *pool, struct br_batch *batch, void *user) {
    struct map *map = user;
    struct br_signal *signal = br_pool_cancelling(pool);
    for (size_t i = 0; i < batch->count; i++) {
        size_t index = br__gather_expect(&map->gather);
        struct entry *entry = map->gather.results.failed ? NULL : malloc(sizeof *entry);
        if (!entry)
            br_signal_abort(signal, br_error_no_memory());
        if (!entry || br_signal_reason(signal)) {
            free(entry);
            br_pool_leave(pool, 0);
            continue;
        }
        *entry = (struct entry){
            .map = map, .index = index, .item = batch->items[i], .destroy = batch->destroy};
        batch->items[i] = NULL;
        br_promise_await(map->options.start(entry->item, index, signal, map->options.user),
                         &entry->waiter, on_entry, entry);
    }
}

static void on_pool(struct br_promise *settled, void *user) {
    struct map *map = user;
    const struct br_error *error =
        settled->error ? settled->error : br_signal_reason(br_pool_stopping(map->pool));
    if (error && !map->gather.decider)
        br_promise_reject(map->promise, br_error_ref(error));
    else
        br__gather_settle(&map->gather, map->promise);
    br__gather_release(&map->gather);
    br_pool_free(map->pool);
    br_promise_release(map->promise);
    free(map);
}

struct br_promise *br_map(struct br_runtime *runtime, const struct br_map_options *options) {
    struct br_promise *promise = br_promise_new(runtime);
    struct map *map = br__promise_alloc_for(promise, sizeof *map);
    if (!map)
        return promise;
    map->pool = br_pool_new(runtime, &(struct br_pool_options){.source = options->source,
                                                               .window = options->limit,
                                                               .mode = options->mode,
                                                               .signal = options->signal,
                                                               .begin = begin,
                                                               .user = map});
    if (!map->pool) {
        free(map);
        br_promise_reject(promise, br_error_no_memory());
        return promise;
    }
    map->options = *options;
    map->gather = (struct br_gather){.runtime = runtime, .tally = br_pool_tally(map->pool)};
    map->promise = br_promise_ref(promise);
    br_promise_await(br_pool_run(map->pool), &map->waiter, on_pool, map);
    return promise;
}
