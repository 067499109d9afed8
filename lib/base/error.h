#ifndef BR_BASE_ERROR_H
#define BR_BASE_ERROR_H

#include <batchrun/error.h>

#include <stdarg.h>

/** Like br_error_new(). `pointer` is copied and may be NULL. */
BR_PRINTF(3, 0)
struct br_error *br__error_format(enum br_code code, const char *pointer, const char *format,
                                  va_list arguments);

BR_PRINTF(3, 4)
struct br_error *br__error_pointing(enum br_code code, const char *pointer, const char *format,
                                    ...);

/** From a negative libuv status or errno. Faults of the machine, not the file, are retryable. */
struct br_error *br__error_system(enum br_code code, int status);

/** br__error_system() for reading: a missing file is not-found, anything else unreadable. */
struct br_error *br__error_reading(int status);

/** A usage error that lists what `known` gives from index 0 until it gives NULL. */
struct br_error *br__error_unknown_name(const char *what, const char *name,
                                        const char *(*known)(size_t index));

/** Sets the position of an error that you just made, and returns it. */
struct br_error *br__error_at(struct br_error *error, uint64_t line, uint64_t column);

/** Takes `error`, which may be shared, and gives a copy that names `member`. */
struct br_error *br__error_in_member(struct br_error *error, const char *member);

/** Takes both, and returns the first that is not NULL. */
struct br_error *br__error_first(struct br_error *first, struct br_error *second);

/** Takes over `errors`, a malloc'd array, and the errors in it. */
struct br_error *br__error_gather(struct br_error *error, struct br_error **errors, size_t count);

#endif
