#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

struct counted_error {
    struct br_error error;
    atomic_uint refs;
    char strings[];
};

static struct br_error no_memory = {
    .code = BR_TOO_LARGE, .retryable = true, .message = "out of memory"};

static const char *const code_names[BR_CODE_COUNT] = {
    [BR_NOT_FOUND] = "not-found",
    [BR_UNREADABLE] = "unreadable",
    [BR_CHANGED] = "changed",
    [BR_ENCODING] = "encoding",
    [BR_SYNTAX] = "syntax",
    [BR_SCHEMA] = "schema",
    [BR_CHECKSUM] = "checksum",
    [BR_UNLISTED] = "unlisted",
    [BR_UNSUPPORTED] = "unsupported",
    [BR_TOO_LARGE] = "too-large",
    [BR_TEMPLATE] = "template",
    [BR_NETWORK] = "network",
    [BR_HTTP] = "http",
    [BR_TIMEOUT] = "timeout",
    [BR_EXPECTATION] = "expectation",
    [BR_UNCONFIRMED] = "unconfirmed",
    [BR_DUPLICATE] = "duplicate",
    [BR_EXIT] = "exit",
    [BR_SIGNAL] = "signal",
    [BR_WRITE] = "write",
    [BR_CANCELLED] = "cancelled",
    [BR_REJECTED_ITEM] = "rejected",
    [BR_USAGE] = "usage",
};

const char *br_code_name(enum br_code code) {
    return code_names[code];
}

struct br_error *br_error_no_memory(void) {
    return &no_memory;
}

/* Takes `strings`, which holds the message. `pointer` and `member` may be NULL. */
static struct br_error *make_error(enum br_code code, struct br_buf *strings, const char *pointer,
                                   const char *member) {
    br__buf_add_char(strings, '\0');
    size_t pointer_offset = strings->length;
    if (pointer)
        br__buf_add(strings, pointer, strlen(pointer) + 1);
    size_t member_offset = strings->length;
    if (member)
        br__buf_add(strings, member, strlen(member) + 1);

    struct counted_error *counted =
        strings->failed ? NULL : malloc(sizeof *counted + strings->length);
    if (counted) {
        memcpy(counted->strings, strings->data, strings->length);
        counted->error = (struct br_error){.code = code, .message = counted->strings};
        counted->error.pointer = pointer ? counted->strings + pointer_offset : NULL;
        counted->error.member = member ? counted->strings + member_offset : NULL;
        atomic_init(&counted->refs, 1);
    }
    br__buf_release(strings);
    return counted ? &counted->error : &no_memory;
}

struct br_error *br__error_format(enum br_code code, const char *pointer, const char *format,
                                  va_list arguments) {
    struct br_buf strings = {0};
    br__buf_vprintf(&strings, format, arguments);
    return make_error(code, &strings, pointer, NULL);
}

struct br_error *br__error_in_member(struct br_error *error, const char *member) {
    struct br_buf strings = {0};
    br__buf_add_text(&strings, error->message);
    struct br_error *copy = make_error(error->code, &strings, error->pointer, member);
    if (copy != &no_memory) {
        copy->retryable = error->retryable;
        copy->cause = br_error_ref(error->cause);
        br__error_at(copy, error->line, error->column);
    }
    br_error_free(error);
    return copy;
}

struct br_error *br_error_new(enum br_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct br_error *error = br__error_format(code, NULL, format, arguments);
    va_end(arguments);
    return error;
}

struct br_error *br__error_pointing(enum br_code code, const char *pointer, const char *format,
                                    ...) {
    va_list arguments;
    va_start(arguments, format);
    struct br_error *error = br__error_format(code, pointer, format, arguments);
    va_end(arguments);
    return error;
}

struct br_error *br_error_wrap(struct br_error *cause, const char *format, ...) {
    if (!cause)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    struct br_error *error = br__error_format(cause->code, NULL, format, arguments);
    va_end(arguments);
    if (error == &no_memory)
        return cause;
    error->retryable = cause->retryable;
    error->cause = cause;
    return br__error_at(error, cause->line, cause->column);
}

struct br_error *br_error_retryable(struct br_error *error) {
    if (error != &no_memory)
        error->retryable = true;
    return error;
}

struct br_error *br__error_unknown_name(const char *what, const char *name,
                                        const char *(*known)(size_t index)) {
    struct br_buf names = {0};
    for (size_t i = 0; known(i); i++) {
        if (i)
            br__buf_add_text(&names, known(i + 1) ? ", " : " or ");
        br__buf_add_text(&names, known(i));
    }
    struct br_error *err =
        br_error_new(BR_USAGE, "unknown %s '%s'; use %s", what, name, br__buf_text(&names));
    br__buf_release(&names);
    return err;
}

struct br_error *br__error_at(struct br_error *error, uint64_t line, uint64_t column) {
    if (error != &no_memory) {
        error->line = line;
        error->column = column;
    }
    return error;
}

struct br_error *br__error_system(enum br_code code, int status) {
    static const int passing[] = {EAGAIN, EBUSY,  EDQUOT, EFBIG,  EIO,      EMFILE,
                                  ENFILE, ENOMEM, ENOSPC, ESTALE, ETIMEDOUT};
    /* Not uv_strerror(), which lacks EDQUOT and ESTALE and leaks for what it lacks. */
    const char *words = strerrordesc_np(-status);
    if (!words)
        return br_error_new(code, "system error %d", -status);
    struct br_error *error = br_error_new(code, "%c%s", tolower((unsigned char)*words), words + 1);
    for (size_t i = 0; i < BR_COUNT(passing); i++)
        if (-status == passing[i])
            br_error_retryable(error);
    return error;
}

struct br_error *br__error_reading(int status) {
    bool missing = status == -ENOENT || status == -ENOTDIR;
    return br__error_system(missing ? BR_NOT_FOUND : BR_UNREADABLE, status);
}

struct br_error *br__error_first(struct br_error *first, struct br_error *second) {
    if (!first)
        return second;
    br_error_free(second);
    return first;
}

static void free_errors(struct br_error **errors, size_t count) {
    for (size_t i = 0; i < count; i++)
        br_error_free(errors[i]);
    free(errors);
}

struct br_error *br__error_gather(struct br_error *error, struct br_error **errors, size_t count) {
    if (error == &no_memory) {
        free_errors(errors, count);
        return error;
    }
    error->errors = errors;
    error->error_count = count;
    return error;
}

struct br_error *br_error_ref(const struct br_error *error) {
    if (error && error != &no_memory)
        atomic_fetch_add(&BR_CONTAINER(error, struct counted_error, error)->refs, 1);
    return (struct br_error *)error;
}

void br_error_free(struct br_error *error) {
    while (error && error != &no_memory) {
        struct counted_error *counted = BR_CONTAINER(error, struct counted_error, error);
        if (atomic_fetch_sub(&counted->refs, 1) != 1)
            return;
        free_errors(error->errors, error->error_count);
        error = error->cause;
        free(counted);
    }
}

char *br_error_text(const struct br_error *error) {
    struct br_buf text = {0};
    for (; error; error = error->cause) {
        br__buf_add_text(&text, error->message);
        if (error->cause)
            br__buf_add_text(&text, ": ");
    }
    return br__buf_take(&text);
}
