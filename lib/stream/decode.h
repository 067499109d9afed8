/*
 * Text converted to UTF-8 by iconv. Input that is not in the encoding comes out as a byte that is
 * not UTF-8, so that the reader reports it at its line like any other.
 */
#ifndef BR_STREAM_DECODE_H
#define BR_STREAM_DECODE_H

#include "stream/tools.h"
#include "stream/window.h"

/** How a text is stored. */
struct br_encoding {
    const char *name; /**< For iconv; NULL is UTF-8. */
    bool has_mark;
};

/** A usage error unless iconv knows the name. */
struct br_error *br__encoding_check(const char *name);

/** The name to give to iconv: `name` itself or a constant. NULL for UTF-8, and for NULL. */
const char *br__encoding_for_iconv(const char *name);

/**
 * Makes a window that is still at its start show UTF-8, from just after any byte order mark. That
 * mark tells the encoding; without one it is `named`, or UTF-8 if that is NULL. `tools` serves one
 * such window at a time.
 */
struct br_error *br__decode_window(struct br_window *window, const char *named,
                                   struct br_tools *tools, struct br_encoding *encoding);

#endif
