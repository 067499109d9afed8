#include "stream/decode.h"

#include <errno.h>
#include <iconv.h>
#include <strings.h>

#include "base/utf8.h"

#define OUTPUT_SIZE (64 * BR_KIB)
enum { LONGEST_CHARACTER = 16, LONGEST_MARK = 4 };

struct decoder {
    struct br_stream stream;
    iconv_t converter; /* NULL before the first use */
    struct br_window input;
    struct br_buf input_storage, output;
    size_t output_read;
};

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
static struct br_error *convert(struct decoder *decode) {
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
    struct decoder *decode = BR_CONTAINER(stream, struct decoder, stream);
    struct br_error *err = decode->output_read < decode->output.length ? NULL : convert(decode);
    *got = BR_MIN(room, decode->output.length - decode->output_read);
    if (*got)
        memcpy(into, decode->output.data + decode->output_read, *got);
    decode->output_read += *got;
    return err;
}

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

const char *br__encoding_for_iconv(const char *name) {
    static const char *const utf8[] = {"UTF-8", "UTF8", NULL};
    /* glibc's own table for these makes a yen sign of the backslash, and an overline of "~". */
    static const char *const shift_jis[] = {"Shift_JIS", "Shift-JIS",  "SJIS",
                                            "MS_Kanji",  "csShiftJIS", NULL};
    if (!name || is_one_of(name, utf8))
        return NULL;
    return is_one_of(name, shift_jis) ? "CP932" : name;
}

static struct br_error *open_converter(const char *name, iconv_t *out) {
    iconv_t converter = iconv_open("UTF-8", name);
    if ((intptr_t)converter != -1) {
        *out = converter;
        return NULL;
    }
    if (errno != EINVAL)
        return br_error_no_memory();
    return br_error_new(BR_USAGE, "unknown encoding '%s'; `iconv -l` lists the names", name);
}

struct br_error *br__encoding_check(const char *name) {
    iconv_t converter = NULL;
    struct br_error *err = open_converter(name, &converter);
    if (converter)
        iconv_close(converter);
    return err;
}

/* Each name fixes the byte order, so that iconv passes the mark on and writes none of its own. */
static struct br_encoding encoding_of(const struct br_window *window, const char *named) {
    static const struct {
        const char *bytes;
        size_t length;
        const char *name;
    } marks[] = {
        {BR_UTF8_BOM, 3, NULL},          {"\xff\xfe\0\0", 4, "UTF-32LE"},
        {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
        {"\xfe\xff", 2, "UTF-16BE"},
    };
    for (size_t i = 0; i < BR_COUNT(marks); i++)
        if (window->text[0] == marks[i].bytes[0] && window->length >= marks[i].length &&
            memcmp(window->text, marks[i].bytes, marks[i].length) == 0)
            return (struct br_encoding){.name = marks[i].name, .has_mark = true};
    return (struct br_encoding){.name = br__encoding_for_iconv(named)};
}

static void close_converter(struct decoder *decode) {
    if (decode->converter)
        iconv_close(decode->converter);
    decode->converter = NULL;
}

static void release_decoder(void *state) {
    struct decoder *decode = state;
    close_converter(decode);
    br__buf_release(&decode->input_storage);
    br__buf_release(&decode->output);
}

/* The decoder takes over what the window has read, and the window starts again on its output. */
static struct br_error *put_behind(struct br_window *window, const char *name,
                                   struct br_tools *tools) {
    static const struct br_tool tool = {sizeof(struct decoder), release_decoder};
    struct decoder *decode = br__tools_get(tools, &tool);
    if (!decode)
        return br_error_no_memory();
    close_converter(decode);
    struct br_error *err = open_converter(name, &decode->converter);
    if (err)
        return err;
    struct br_buf spare = decode->input_storage;
    decode->input_storage = *window->storage;
    *window->storage = spare;
    decode->input = *window;
    decode->input.storage = &decode->input_storage;
    decode->stream.read = read_decoded;
    br__buf_clear(&decode->output);
    decode->output_read = 0;

    *window = br__window_over(&decode->stream, window->storage);
    window->block = decode->input.block;
    window->is_eager = decode->input.is_eager;
    return br__window_fill(window, LONGEST_MARK);
}

struct br_error *br__decode_window(struct br_window *window, const char *named,
                                   struct br_tools *tools, struct br_encoding *encoding) {
    /* The first line from a pipe may be shorter than a mark, and must not wait for the next. */
    struct br_error *err = br__window_fill(window, 1);
    if (!err && (*window->text & 0x80 || !*window->text))
        err = br__window_fill(window, LONGEST_MARK);
    if (err)
        return err;
    *encoding = encoding_of(window, named);
    if (encoding->name)
        err = put_behind(window, encoding->name, tools);
    br__window_drop(window, br__utf8_bom_length(window->text, window->length));
    return err;
}
