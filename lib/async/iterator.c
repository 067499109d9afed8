#include <batchrun/iterator.h>

#include <stdlib.h>

#include "base/common.h"

struct br_batch *br_batch_new(size_t capacity, br_destroy_fn *destroy) {
    struct br_batch *batch = malloc(sizeof *batch + capacity * sizeof *batch->items);
    if (batch)
        *batch = (struct br_batch){.destroy = destroy};
    return batch;
}

void br_batch_free(void *batch) {
    struct br_batch *self = batch;
    for (size_t i = 0; self && self->destroy && i < self->count; i++)
        if (self->items[i])
            self->destroy(self->items[i]);
    free(self);
}

static struct br_promise *array_next(struct br_iterator *iterator, size_t most,
                                     struct br_signal *signal) {
    (void)signal;
    struct br_array_iterator *array = BR_CONTAINER(iterator, struct br_array_iterator, iterator);
    size_t count = BR_MIN(most, array->left);
    struct br_batch *batch = br_batch_new(count, NULL);
    if (!batch)
        return br_promise_rejected(array->runtime, br_error_no_memory());
    for (; batch->count < count; array->next += array->size)
        batch->items[batch->count++] = array->next;
    array->left -= count;
    batch->last = !array->left;
    return br_promise_resolved(array->runtime, batch, br_batch_free);
}

struct br_iterator *br_array_iterator_init(struct br_array_iterator *array,
                                           struct br_runtime *runtime, void *elements, size_t count,
                                           size_t size) {
    *array = (struct br_array_iterator){.iterator.next = array_next,
                                        .runtime = runtime,
                                        .next = elements,
                                        .left = count,
                                        .size = size};
    return &array->iterator;
}
