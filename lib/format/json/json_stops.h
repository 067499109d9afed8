/*
 * Runs ahead of the JSON scanner, and lists the bytes inside strings that it must look at: closing
 * quotes, the backslashes that start escapes, and control characters. Between them lies plain
 * UTF-8.
 */
#ifndef BR_FORMAT_JSON_JSON_STOPS_H
#define BR_FORMAT_JSON_JSON_STOPS_H

#include "base/common.h"

/** The most bytes of text that one list covers. */
enum { BR_JSON_STRETCH = 2048 };

struct br_json_stops {
    const char *end;                       /**< Of the text, which is padded. */
    const char *covered;                   /**< Where the list's stretch of the text ends. */
    size_t stretch;                        /**< The most that the next list may cover. */
    const char *const *next;               /**< In the list. */
    const char *list[BR_JSON_STRETCH + 8]; /* It is written eight at a time. */
};

/** Ends each list. It holds a zero. */
extern const char br__json_no_more_stops[1];

/** Starts with an empty list. A value may be a small part of its text, so stretches start short. */
static inline void br__json_stops_begin(struct br_json_stops *stops, const char *text,
                                        const char *end) {
    stops->end = end;
    stops->covered = text;
    stops->stretch = 256;
    stops->next = stops->list;
    stops->list[0] = br__json_no_more_stops;
}

/**
 * Makes the list for a stretch from `start`, which is inside a string and not inside an escape.
 * False if the bytes at `start` are not UTF-8.
 */
bool br__json_stops_find(struct br_json_stops *stops, const char *start);

#endif
