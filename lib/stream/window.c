#include "stream/window.h"

/* Small enough to stay in the processor's cache between the kernel's copy and the scan. */
#define BLOCK_SIZE (128 * BR_KIB)
/* Between two reads, the work can be stopped. */
#define LARGEST_READ (4 * BR_MIB)

struct br_window br__window_over(struct br_stream *stream, struct br_buf *storage) {
    static const char nothing[BR_PADDING];
    br__buf_clear(storage);
    return (struct br_window){
        .text = nothing, .block = BLOCK_SIZE, .stream = stream, .storage = storage};
}

void br__window_drop(struct br_window *window, size_t count) {
    window->text += count;
    window->length -= count;
    window->offset += count;
}

struct br_error *br__window_fill(struct br_window *window, size_t length) {
    if (window->ended || window->length >= length)
        return NULL;
    struct br_buf *storage = window->storage;
    if (window->length && window->text != storage->data)
        memmove(storage->data, window->text, window->length);
    size_t capacity = BR_MAX(length, window->length + window->block);
    bool fits = br__buf_reserve(storage, capacity + BR_PADDING);
    if (!storage->data)
        return br_error_no_memory();

    struct br_error *err = fits ? NULL : br_error_no_memory();
    while (!err && !window->ended && window->length < (window->is_eager ? length : capacity)) {
        size_t got, room = BR_MIN(capacity - window->length, LARGEST_READ);
        err = window->stream->read(window->stream, storage->data + window->length, room, &got);
        window->length += err ? 0 : got;
        window->ended = !err && !got;
    }
    window->text = storage->data;
    memset(storage->data + window->length, 0, BR_PADDING);
    return err;
}

struct br_error *br__window_extend(struct br_window *window, size_t limit) {
    return br__window_fill(window, BR_MAX(BR_MIN(window->length * 2, limit), window->length) + 1);
}

char *br__window_edit(struct br_window *window) {
    return window->storage->data + (window->text - window->storage->data);
}

void br__window_shorten(struct br_window *window, size_t length) {
    window->length = length;
    memset(br__window_edit(window) + length, 0, BR_PADDING);
}

struct br_error *br__window_drain(struct br_window *window) {
    struct br_error *err = NULL;
    while (!err && !window->ended) {
        br__window_drop(window, window->length);
        err = br__window_fill(window, 1);
    }
    return err;
}
