/* Errors are values: a code to act on, words to show, and the error that caused it. */
#ifndef BATCHRUN_ERROR_H
#define BATCHRUN_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BR_PRINTF(string, first) __attribute__((format(printf, string, first)))

enum br_code {
    BR_NOT_FOUND,
    BR_UNREADABLE,
    BR_CHANGED,
    BR_ENCODING,
    BR_SYNTAX,
    BR_SCHEMA,
    BR_CHECKSUM,
    BR_UNLISTED,
    BR_UNSUPPORTED,
    BR_TOO_LARGE,
    BR_TEMPLATE,
    BR_NETWORK,
    BR_HTTP,
    BR_TIMEOUT,
    BR_EXPECTATION,
    BR_UNCONFIRMED,
    BR_EXIT,
    BR_SIGNAL,
    BR_WRITE,
    BR_CANCELLED,
    BR_DUPLICATE,
    BR_REJECTED_ITEM, /**< By a worker or a C function. BR_REJECTED is the state of a promise. */
    BR_USAGE,         /**< The call was wrong. Never the outcome of an item. */
    BR_CODE_COUNT
};

/** Reference-counted and safe to share between threads. Change it only before sharing it. */
struct br_error {
    enum br_code code;      /**< A wrapper repeats the code of its cause. */
    bool retryable;         /**< The same work may succeed later. */
    uint64_t line, column;  /**< From 1, the column in characters; 0 when unknown. */
    const char *message;    /**< This layer's words only. */
    const char *pointer;    /**< JSON pointer to the value at fault, or NULL. */
    struct br_error *cause; /**< NULL at the root. */
    size_t error_count;     /**< How many `errors` a failed "any" gathered. */
    struct br_error **errors;
    const char *member; /**< The path of the archive member at fault, or NULL. */
};

/** The code as reports spell it, such as "not-found". */
const char *br_code_name(enum br_code code);

/** Never NULL: out of memory, it returns br_error_no_memory(). */
BR_PRINTF(2, 3) struct br_error *br_error_new(enum br_code code, const char *format, ...);

/** One shared, constant error. Freeing it does nothing. */
struct br_error *br_error_no_memory(void);

/** Takes over `cause`. NULL (success) passes through; out of memory, returns `cause` as is. */
BR_PRINTF(2, 3) struct br_error *br_error_wrap(struct br_error *cause, const char *format, ...);

/** Marks an error that you just made as retryable, and returns it. */
struct br_error *br_error_retryable(struct br_error *error);

/** Another reference to the same error. NULL passes through. */
struct br_error *br_error_ref(const struct br_error *error);

/** Drops one reference. Accepts NULL. */
void br_error_free(struct br_error *error);

/** The messages of the whole chain, joined by ": ". You free() it. NULL when out of memory. */
char *br_error_text(const struct br_error *error);

#endif
