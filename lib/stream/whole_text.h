/* Small texts that are wanted in one piece, as UTF-8 and without a byte order mark. */
#ifndef BR_STREAM_WHOLE_TEXT_H
#define BR_STREAM_WHOLE_TEXT_H

#include "stream/decode.h"

#define BR_LONGEST_WHOLE_TEXT (16 * BR_MIB)

/** Adds the rest of `stream` to `out`. `encoding` and `tools` are for br__decode_window(). */
struct br_error *br__whole_text_read(struct br_stream *stream, const char *encoding,
                                     struct br_tools *tools, struct br_buf *out);

/** The same for a file or a pipe that an option names. */
struct br_error *br__whole_text_load(const char *path, struct br_buf *out);

#endif
