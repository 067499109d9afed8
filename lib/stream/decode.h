/*
 * A stream converted to UTF-8 by iconv. Input that is not in the encoding comes out as a byte that
 * is not UTF-8, so that the reader reports it at its line like any other.
 */
#ifndef BR_STREAM_DECODE_H
#define BR_STREAM_DECODE_H

#include <iconv.h>

#include "stream/window.h"

/** Zero it to start. */
struct br_decode_stream {
    struct br_stream stream;
    iconv_t converter;
    struct br_window input;
    struct br_buf input_storage, output;
    size_t output_read;
};

/** `source` may be NULL, to find out whether the encoding is known. */
struct br_error *br__decode_open(struct br_decode_stream *decode, const char *encoding,
                                 struct br_stream *source);

void br__decode_close(struct br_decode_stream *decode);

#endif
