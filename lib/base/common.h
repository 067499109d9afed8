#ifndef BR_BASE_COMMON_H
#define BR_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define BR_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define BR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BR_ALWAYS_INLINE static inline __attribute__((always_inline))
#define BR_COLD __attribute__((cold, noinline))

#define BR_KIB ((size_t)1 << 10)
#define BR_MIB ((size_t)1 << 20)
#define BR_GIB ((size_t)1 << 30)
#define BR_NS_PER_MS UINT64_C(1000000)

#endif
