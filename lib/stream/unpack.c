#include "stream/unpack.h"

#define ZLIB_CONST
#include <strings.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct br_unpackers {
    struct br_buf input;
    z_stream gzip;
    bool gzip_ready;
    ZSTD_DCtx *zstd;
};

struct br_packing {
    const char *extension, *name, *media_type;
    bool (*is_start)(const unsigned char *bytes); /* looks at 4 */
    /* Prepares for one member or frame. False when out of memory. */
    bool (*reset)(struct br_unpackers *unpackers);
    /* Uses up input, and clears `in_member` at the member's end. */
    struct br_error *(*step)(struct br_unpack_stream *unpack, char *into, size_t room, size_t *got);
};

static bool gzip_is_start(const unsigned char *bytes) {
    return bytes[0] == 0x1f && bytes[1] == 0x8b;
}

static bool gzip_reset(struct br_unpackers *unpackers) {
    enum { GZIP_ONLY = 16 };
    if (unpackers->gzip_ready)
        return inflateReset(&unpackers->gzip) == Z_OK;
    return unpackers->gzip_ready = inflateInit2(&unpackers->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK;
}

static struct br_error *gzip_step(struct br_unpack_stream *unpack, char *into, size_t room,
                                  size_t *got) {
    z_stream *gzip = &unpack->unpackers->gzip;
    gzip->next_in = (const Bytef *)unpack->input.text;
    gzip->avail_in = (uInt)unpack->input.length;
    gzip->next_out = (Bytef *)into;
    gzip->avail_out = (uInt)room;
    int status = inflate(gzip, Z_NO_FLUSH);
    br__window_drop(&unpack->input, unpack->input.length - gzip->avail_in);
    *got = room - gzip->avail_out;
    unpack->in_member = status != Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return NULL;
    if (status == Z_MEM_ERROR)
        return br_error_no_memory();
    return br_error_new(BR_SYNTAX, "the gzip data is corrupt (%s)",
                        gzip->msg ? gzip->msg : "no cause");
}

static bool zstd_is_start(const unsigned char *bytes) {
    uint32_t magic =
        bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool zstd_reset(struct br_unpackers *unpackers) {
    if (!unpackers->zstd)
        unpackers->zstd = ZSTD_createDCtx();
    return unpackers->zstd &&
           !ZSTD_isError(ZSTD_DCtx_reset(unpackers->zstd, ZSTD_reset_session_only));
}

static struct br_error *zstd_step(struct br_unpack_stream *unpack, char *into, size_t room,
                                  size_t *got) {
    ZSTD_inBuffer in = {.src = unpack->input.text, .size = unpack->input.length};
    ZSTD_outBuffer out = {.size = room};
    out.dst = into;
    size_t status = ZSTD_decompressStream(unpack->unpackers->zstd, &out, &in);
    br__window_drop(&unpack->input, in.pos);
    *got = out.pos;
    unpack->in_member = status != 0;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return NULL;
    case ZSTD_error_memory_allocation:
        return br_error_no_memory();
    case ZSTD_error_frameParameter_windowTooLarge:
        return br_error_new(BR_TOO_LARGE, "the zstd data needs a window over the limit of 128 MiB");
    default:
        return br_error_new(BR_SYNTAX, "the zstd data is corrupt (%s)", ZSTD_getErrorName(status));
    }
}

static const struct br_packing packings[] = {
    {".gz", "gzip", "application/gzip", gzip_is_start, gzip_reset, gzip_step},
    {".zst", "zstd", "application/zstd", zstd_is_start, zstd_reset, zstd_step},
};

const struct br_packing *br__packing_of(const char *name, size_t *length) {
    for (size_t i = 0; i < BR_COUNT(packings); i++) {
        size_t tail = strlen(packings[i].extension);
        if (*length >= tail && name[*length - tail] == '.' &&
            strncasecmp(name + *length - tail, packings[i].extension, tail) == 0) {
            *length -= tail;
            return &packings[i];
        }
    }
    return NULL;
}

const struct br_packing *br__packing_named(const char *name) {
    for (size_t i = 0; name && i < BR_COUNT(packings); i++)
        if (strcasecmp(packings[i].name, name) == 0)
            return &packings[i];
    return NULL;
}

const char *br__packing_media_type(const struct br_packing *packing) {
    return packing->media_type;
}

/* Starts the next member, if there is one. Zeros after the last are padding, as from a tape. */
static struct br_error *start_member(struct br_unpack_stream *unpack) {
    struct br_window *input = &unpack->input;
    const char *name = unpack->packing->name;
    struct br_error *err;
    while (!(err = br__window_fill(input, 4)) && unpack->members && input->length && !*input->text)
        br__window_drop(input, 1);
    if (err || (unpack->members && !input->length))
        return err;
    if (!unpack->packing->is_start((const unsigned char *)input->text))
        return unpack->members ? br_error_new(BR_SYNTAX, "other bytes follow the %s data", name)
               : input->length
                   ? br_error_new(BR_SYNTAX, "is not %s data, despite its name", name)
                   : br_error_new(BR_SYNTAX, "file is empty, so it is not %s data", name);
    unpack->in_member = true;
    return unpack->packing->reset(unpack->unpackers) ? NULL : br_error_no_memory();
}

static struct br_error *read_unpacked(struct br_stream *stream, char *into, size_t room,
                                      size_t *got) {
    struct br_unpack_stream *unpack = BR_CONTAINER(stream, struct br_unpack_stream, stream);
    *got = 0;
    /* A little input can unpack to gigabytes, so the file's own check is not enough. */
    struct br_error *err = br_worker_check(unpack->worker);
    while (!err && !*got) {
        err = unpack->in_member ? br__window_fill(&unpack->input, 1) : start_member(unpack);
        if (err || !unpack->in_member)
            break;
        bool starved = !unpack->input.length;
        err = unpack->packing->step(unpack, into, room, got);
        unpack->members += !unpack->in_member;
        if (!err && starved && !*got && unpack->in_member)
            err = br_error_new(BR_SYNTAX, "the %s data is cut short", unpack->packing->name);
    }
    return err;
}

static void release_unpackers(void *state) {
    struct br_unpackers *unpackers = state;
    br__buf_release(&unpackers->input);
    if (unpackers->gzip_ready)
        inflateEnd(&unpackers->gzip);
    ZSTD_freeDCtx(unpackers->zstd);
}

struct br_error *br__unpack_open(struct br_unpack_stream *unpack, const struct br_packing *packing,
                                 struct br_stream *source, struct br_worker *worker,
                                 struct br_tools *tools) {
    static const struct br_tool tool = {sizeof(struct br_unpackers), release_unpackers};
    struct br_unpackers *unpackers = br__tools_get(tools, &tool);
    if (!unpackers)
        return br_error_no_memory();
    *unpack = (struct br_unpack_stream){.stream.read = read_unpacked,
                                        .packing = packing,
                                        .unpackers = unpackers,
                                        .worker = worker,
                                        .input = br__window_over(source, &unpackers->input)};
    return NULL;
}
