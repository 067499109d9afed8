#include "item/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static bool inherit(struct br_trace *trace, const char *text) {
    char version[3], parent[17];
    int length = 0;
    if (!text ||
        sscanf(text, "%2[0-9a-f]-%32[0-9a-f]-%16[0-9a-f]-%2[0-9a-f]%n", version, trace->id, parent,
               trace->flags, &length) != 4 ||
        length != 55)
        return false;
    bool ends_well = !text[length] || (text[length] == '-' && strcmp(version, "00") != 0);
    return ends_well && strcmp(version, "ff") != 0 && trace->id[strspn(trace->id, "0")] &&
           parent[strspn(parent, "0")];
}

void br__trace_init(struct br_trace *trace) {
    uint64_t random[3];
    arc4random_buf(random, sizeof random);
    trace->seed = random[2];
    trace->inherited = inherit(trace, getenv("TRACEPARENT"));
    if (!trace->inherited)
        snprintf(trace->id, sizeof trace->id, "%016" PRIx64 "%016" PRIx64, random[0],
                 random[1] | 1);
    /* Only the "sampled" bit has a meaning that can be passed on. */
    bool sampled = !trace->inherited || strtoul(trace->flags, NULL, 16) & 1;
    memcpy(trace->flags, sampled ? "01" : "00", sizeof trace->flags);
}

uint64_t br__trace_span(const struct br_trace *trace, uint64_t index, unsigned attempt) {
    const uint64_t key[] = {index, attempt};
    return XXH3_64bits_withSeed(key, sizeof key, trace->seed) | 1;
}

void br__trace_add_parent(struct br_buf *out, const struct br_trace *trace, uint64_t index,
                          unsigned attempt) {
    br__buf_printf(out, "00-%s-%016" PRIx64 "-%s", trace->id, br__trace_span(trace, index, attempt),
                   trace->flags);
}
