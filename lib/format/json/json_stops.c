#include "format/json/json_stops.h"

#include "base/utf8.h"
#include "base/vector.h"

#define EVEN_BITS UINT64_C(0x5555555555555555)

const char br__json_no_more_stops[1];

/* Of each run of backslashes, the first, the third and so on start an escape. */
BR_ALWAYS_INLINE uint64_t escape_starts(uint64_t backslashes) {
    uint64_t even_firsts = backslashes & ~(backslashes << 1) & EVEN_BITS;
    /* Adding the first bit of a run to it clears the whole run. */
    uint64_t in_odd_runs = backslashes & (backslashes + even_firsts);
    return backslashes & (in_odd_runs ^ EVEN_BITS);
}

/* Writes a fixed number at a time, whether they are there or not, to spare a branch for each. */
BR_ALWAYS_INLINE const char **add_stops(const char **list, const char *block, uint64_t bits,
                                        bool is_wide) {
    enum { AT_ONCE = 8 };
    const char **end = list + br__block_count(is_wide, bits);
    do {
#pragma GCC unroll 8
        for (int i = 0; i < AT_ONCE; i++) {
            list[i] = block + br__block_first(is_wide, bits);
            bits &= bits - 1;
        }
        list += AT_ONCE;
    } while (list < end);
    return end;
}

/* Where the whole characters end. With `is_checked`, only the last one is in doubt. */
static const char *end_of_utf8(const char *start, const char *end, bool is_checked) {
    if (!is_checked)
        return start + br__utf8_valid_prefix(start, (size_t)(end - start));
    if (!(end[-1] & 0x80))
        return end;
    while (br__utf8_continues(*--end))
        continue;
    return end;
}

/* A stretch ends early at a block without strings, so that a run of numbers costs nothing here. */
BR_ALWAYS_INLINE bool find(struct br_json_stops *stops, const char *start, bool is_wide) {
    const char *last = start + BR_MIN(stops->stretch - BR_BLOCK, (size_t)(stops->end - start));
    const char *p = start, *previous = br__empty_block, **list = stops->list;
    uint64_t inside = UINT64_MAX, is_escaped = 0; /* at the start of a block */
    uint64_t strings; /* with their opening quotes, but no closing one */
    bool is_utf8 = true;
    do {
        uint64_t escapes = escape_starts(br__block_equal(is_wide, p, '\\') & ~is_escaped);
        uint64_t quotes = br__block_equal(is_wide, p, '"') & ~(escapes << 1 | is_escaped);
        uint64_t controls = br__block_controls(is_wide, p);
        strings = br__block_parity(is_wide, quotes) ^ inside;
        is_utf8 &= br__block_is_surely_utf8(is_wide, previous, p);
        list = add_stops(list, p, (quotes & ~strings) | ((escapes | controls) & strings), is_wide);
        is_escaped = escapes >> 63;
        inside = 0 - (strings >> 63);
        previous = p;
        p += BR_BLOCK;
    } while (p <= last && strings);

    stops->covered = end_of_utf8(start, p, is_utf8);
    while (list > stops->list && list[-1] >= stops->covered)
        list--;
    *list = br__json_no_more_stops;
    stops->stretch = BR_MIN(stops->stretch + 2 * (size_t)BR_BLOCK, BR_JSON_STRETCH);
    return stops->covered > start;
}

BR_WIDE static bool find_wide(struct br_json_stops *stops, const char *start) {
    return find(stops, start, true);
}

bool br__json_stops_find(struct br_json_stops *stops, const char *start) {
    return br__vectors_are_wide ? find_wide(stops, start) : find(stops, start, false);
}
