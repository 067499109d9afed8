/* Async iterators: items arrive in batches, and only when asked for. */
#ifndef BATCHRUN_ITERATOR_H
#define BATCHRUN_ITERATOR_H

#include <batchrun/signal.h>

/** It owns its items. To keep one, put NULL in its place. */
struct br_batch {
    size_t count;
    bool last;              /**< Nothing follows. Any batch may be empty. */
    br_destroy_fn *destroy; /**< Frees one item; may be NULL. */
    void *items[];
};

/** Any thread. An empty batch with room for `capacity` items; NULL when out of memory. */
struct br_batch *br_batch_new(size_t capacity, br_destroy_fn *destroy);

/** Any thread. Shaped to be a promise's destructor. Accepts NULL. */
void br_batch_free(void *batch);

/** Embed it in your own struct. */
struct br_iterator {
    /**
     * A promise of a br_batch of at most `most` items; a rejection ends the iteration. It is not
     * called again before that settles. When `signal` aborts, it should settle soon.
     */
    struct br_promise *(*next)(struct br_iterator *iterator, size_t most, struct br_signal *signal);
};

/** Yields a pointer to each element. Its fields are private. */
struct br_array_iterator {
    struct br_iterator iterator;
    struct br_runtime *runtime;
    char *next;
    size_t left, size;
};

/** Borrows `elements`: `count` of `size` bytes each. Returns the embedded iterator. */
struct br_iterator *br_array_iterator_init(struct br_array_iterator *array,
                                           struct br_runtime *runtime, void *elements, size_t count,
                                           size_t size);

#endif
