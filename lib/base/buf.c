#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

bool br__buf_grow(struct br_buf *buf, size_t extra) {
    char *data = NULL;
    size_t capacity = BR_MAX(buf->capacity * 2, FIRST_CAPACITY);
    if (!buf->failed && extra < SIZE_MAX / 4) {
        capacity = BR_MAX(capacity, buf->length + extra + 1);
        data = realloc(buf->data, capacity);
    }
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

bool br__buf_extend(struct br_buf *buf, size_t length) {
    if (length > buf->length && br__buf_reserve(buf, length - buf->length)) {
        memset(buf->data + buf->length, 0, length - buf->length);
        buf->length = length;
    }
    return !buf->failed;
}

void br__buf_add_number(struct br_buf *buf, uint64_t number) {
    size_t length = 1;
    for (uint64_t power = 10; length < 20 && number >= power; power *= 10)
        length++;
    if (!br__buf_reserve(buf, length))
        return;
    char *start = buf->data + buf->length;
    buf->length += length;
    for (char *digit = start + length; digit > start; number /= 10)
        *--digit = (char)('0' + number % 10);
}

void br__buf_add_thousandths(struct br_buf *buf, uint64_t thousandths) {
    br__buf_add_number(buf, thousandths / 1000);
    const char fraction[] = {'.', (char)('0' + thousandths / 100 % 10),
                             (char)('0' + thousandths / 10 % 10), (char)('0' + thousandths % 10)};
    br__buf_add(buf, fraction, sizeof fraction);
}

void br__buf_add_hex(struct br_buf *buf, const void *bytes, size_t length) {
    static const char digits[] = "0123456789abcdef";
    if (!br__buf_reserve(buf, 2 * length))
        return;
    for (const unsigned char *byte = bytes; length--; byte++) {
        buf->data[buf->length++] = digits[*byte >> 4];
        buf->data[buf->length++] = digits[*byte & 15];
    }
}

void br__buf_vprintf(struct br_buf *buf, const char *format, va_list arguments) {
    for (size_t need = 0; br__buf_reserve(buf, need);) {
        size_t room = buf->capacity - buf->length;
        va_list copy;
        va_copy(copy, arguments);
        need = (size_t)vsnprintf(buf->data + buf->length, room, format, copy);
        va_end(copy);
        if (need < room) {
            buf->length += need;
            return;
        }
    }
}

void br__buf_printf(struct br_buf *buf, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    br__buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

const char *br__buf_text(struct br_buf *buf) {
    if (buf->failed || !br__buf_reserve(buf, 0))
        return "";
    buf->data[buf->length] = '\0';
    return buf->data;
}

char *br__buf_take(struct br_buf *buf) {
    br__buf_text(buf);
    char *text = NULL;
    if (!buf->failed) {
        text = buf->data;
        buf->data = NULL;
    }
    br__buf_release(buf);
    return text;
}

struct br_error *br__buf_error(const struct br_buf *buf) {
    return buf->failed ? br_error_no_memory() : NULL;
}

void br__buf_release(struct br_buf *buf) {
    free(buf->data);
    *buf = (struct br_buf){0};
}
