/* The part of a stream that a reader has in hand. */
#ifndef BR_STREAM_WINDOW_H
#define BR_STREAM_WINDOW_H

#include "base/buf.h"
#include "stream/stream.h"

/** This many zero bytes follow the text, so that scanners need not test for its end. */
enum { BR_PADDING = 64 };

struct br_window {
    const char *text;
    size_t length;
    uint64_t offset; /**< Of `text` in the stream. */
    bool ended;      /**< Nothing follows `text`. */
    bool is_eager;   /**< Do not wait for a whole block. */
    size_t block;    /**< How much to read at a time. */
    struct br_stream *stream;
    struct br_buf *storage;
};

/** Starts empty. `storage` is borrowed, so that its memory serves one stream after another. */
struct br_window br__window_over(struct br_stream *stream, struct br_buf *storage);

/** Lets go of the first `count` bytes. */
void br__window_drop(struct br_window *window, size_t count);

/**
 * Reads until the window holds `length` bytes or the stream ends, and at least a block if it reads
 * at all, unless it is eager. `text` may move.
 */
struct br_error *br__window_fill(struct br_window *window, size_t length);

/**
 * Reads a block more, or as much again as the window holds, so that scanning a long record anew
 * stays linear. Stops growing soon after `limit` bytes.
 */
struct br_error *br__window_extend(struct br_window *window, size_t limit);

/** The text of a window that has been filled, for a reader that changes it in place. */
char *br__window_edit(struct br_window *window);

/** Keeps only the first `length` bytes of a window that has ended. */
void br__window_shorten(struct br_window *window, size_t length);

/** Reads to the end of the stream, keeping nothing. */
struct br_error *br__window_drain(struct br_window *window);

#endif
