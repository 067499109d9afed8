#include "stream/decode.h"

#include <errno.h>

#define OUTPUT_SIZE (64 * BR_KIB)
enum { LONGEST_CHARACTER = 16 };

/* The bytes in a code unit. Skipping fewer in UTF-16 would garble all that follows a bad one. */
static size_t unit_size(iconv_t converter) {
    for (size_t size = 1; size <= sizeof(uint32_t); size *= 2) {
        char zeros[sizeof(uint32_t)] = {0}, output[LONGEST_CHARACTER], *from = zeros, *to = output;
        size_t left = size, room = sizeof output;
        if (iconv(converter, &from, &left, &to, &room) != (size_t)-1)
            return size;
    }
    return 1;
}

/* Refills the output, and leaves it empty only at the end. */
static struct br_error *convert(struct br_decode_stream *decode) {
    struct br_window *input = &decode->input;
    struct br_buf *output = &decode->output;
    output->length = decode->output_read = 0;
    if (!br__buf_reserve(output, OUTPUT_SIZE))
        return br_error_no_memory();
    for (bool flushed = false; !output->length && !flushed;) {
        struct br_error *err = br__window_fill(input, LONGEST_CHARACTER);
        if (err)
            return err;
        flushed = !input->length;
        char *from = flushed ? NULL : (char *)input->text, *to = output->data;
        size_t left = input->length, room = OUTPUT_SIZE;
        bool failed = iconv(decode->converter, &from, &left, &to, &room) == (size_t)-1;
        bool bad = failed && (errno == EILSEQ || (errno == EINVAL && input->ended));
        output->length = OUTPUT_SIZE - room;
        size_t skipped = bad ? unit_size(decode->converter) : 0;
        br__window_drop(input, input->length - left + BR_MIN(skipped, left));
        if (bad)
            br__buf_add_char(output, '\xff');
    }
    return NULL;
}

static struct br_error *read_decoded(struct br_stream *stream, char *into, size_t room,
                                     size_t *got) {
    struct br_decode_stream *decode = BR_CONTAINER(stream, struct br_decode_stream, stream);
    struct br_error *err = decode->output_read < decode->output.length ? NULL : convert(decode);
    *got = BR_MIN(room, decode->output.length - decode->output_read);
    if (*got)
        memcpy(into, decode->output.data + decode->output_read, *got);
    decode->output_read += *got;
    return err;
}

struct br_error *br__decode_open(struct br_decode_stream *decode, const char *encoding,
                                 struct br_stream *source) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == EINVAL
                   ? br_error_new(BR_USAGE, "unknown encoding '%s'; `iconv -l` lists the names",
                                  encoding)
                   : br_error_no_memory();
    *decode = (struct br_decode_stream){.stream.read = read_decoded, .converter = converter};
    decode->input = br__window_over(source, &decode->input_storage);
    return NULL;
}

void br__decode_close(struct br_decode_stream *decode) {
    if (!decode->stream.read)
        return;
    iconv_close(decode->converter);
    br__buf_release(&decode->input_storage);
    br__buf_release(&decode->output);
}
