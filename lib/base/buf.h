/* A growing byte buffer. A failed allocation sticks in `failed`, so callers test only once. */
#ifndef BR_BASE_BUF_H
#define BR_BASE_BUF_H

#include <batchrun/error.h>

#include <stdarg.h>
#include <string.h>

#include "base/common.h"

struct br_buf {
    char *data;
    size_t length, capacity;
    bool failed;
};

bool br__buf_grow(struct br_buf *buf, size_t extra);

/** Makes room for `extra` more bytes and a terminator. */
static inline bool br__buf_reserve(struct br_buf *buf, size_t extra) {
    return BR_LIKELY(extra < buf->capacity - buf->length) || br__buf_grow(buf, extra);
}

static inline void br__buf_add(struct br_buf *buf, const void *bytes, size_t length) {
    if (length && br__buf_reserve(buf, length)) {
        memcpy(buf->data + buf->length, bytes, length);
        buf->length += length;
    }
}

static inline void br__buf_add_text(struct br_buf *buf, const char *text) {
    br__buf_add(buf, text, strlen(text));
}

static inline void br__buf_add_char(struct br_buf *buf, char byte) {
    br__buf_add(buf, &byte, 1);
}

/** Adds the content of `part`, and its failure too. */
static inline void br__buf_add_buf(struct br_buf *buf, const struct br_buf *part) {
    br__buf_add(buf, part->data, part->length);
    buf->failed |= part->failed;
}

/** Empties the buffer and forgets a failure, keeping the memory. */
static inline void br__buf_clear(struct br_buf *buf) {
    buf->length = 0;
    buf->failed = false;
}

/** Adds zeros until it holds `length` bytes. False after a failure. */
bool br__buf_extend(struct br_buf *buf, size_t length);

void br__buf_add_number(struct br_buf *buf, uint64_t number);
/** 1500 as "1.500", in every locale. */
void br__buf_add_thousandths(struct br_buf *buf, uint64_t thousandths);
void br__buf_add_hex(struct br_buf *buf, const void *bytes, size_t length);
BR_PRINTF(2, 3) void br__buf_printf(struct br_buf *buf, const char *format, ...);
BR_PRINTF(2, 0) void br__buf_vprintf(struct br_buf *buf, const char *format, va_list arguments);

/** The content as a C string, valid until the next change. "" after a failure. */
const char *br__buf_text(struct br_buf *buf);

/** Hands over the content as a C string to free(), leaving `buf` empty. NULL after a failure. */
char *br__buf_take(struct br_buf *buf);

/** br_error_no_memory() after a failure, else NULL. */
struct br_error *br__buf_error(const struct br_buf *buf);

void br__buf_release(struct br_buf *buf);

#endif
