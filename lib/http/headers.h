/* Request headers, checked so that none can start another. No error quotes a value. */
#ifndef BR_HTTP_HEADERS_H
#define BR_HTTP_HEADERS_H

#include <batchrun/error.h>

#include "base/arena.h"

/** Zero it to start. */
struct br_headers {
    struct curl_slist *first, *last;
    struct br_arena arena;
};

/** Adds "Name: value". With no value, it removes a header that is sent by default. */
struct br_error *br__headers_add(struct br_headers *headers, const char *line, size_t length);

/** Whether there is a header with the name that `line` starts with. */
bool br__headers_has_like(const struct br_headers *headers, const char *line);

/** Adds "Name: value" unless that very line is there. */
struct br_error *br__headers_add_once(struct br_headers *headers, const char *line, size_t length);

/** Adds the headers of `more` whose names `except` does not have. `except` may be NULL. */
struct br_error *br__headers_add_all(struct br_headers *headers, const struct br_headers *more,
                                     const struct br_headers *except);

/** Adds each line of `text`, apart from blank ones and comments. */
struct br_error *br__headers_add_lines(struct br_headers *headers, const char *text, size_t length);

void br__headers_release(struct br_headers *headers);

#endif
