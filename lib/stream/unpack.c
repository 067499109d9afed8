#include "stream/unpack.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/loader.h"
#include "base/path.h"

/* ISA-L misreads a gzip header that comes in pieces, and a header may hold 64 KiB of extras. */
#define LONGEST_HEADER (68 * BR_KIB)
/* The strongest preset of xz needs 65 MiB. */
#define XZ_MEMORY_LIMIT (256 * BR_MIB)

struct br_unpackers {
    struct br_buf input;
    struct inflate_state *gzip;
    ZSTD_DCtx *zstd;
    lzma_stream xz;
    bz_stream bzip2;
};

struct br_packing {
    const char *extension, *tar_extension, *name, *media_type;
    struct br_library *library;                   /* NULL if it is linked */
    bool (*is_start)(const unsigned char *bytes); /* may look into the window's padding */
    /* Prepares for one member or frame. False when out of memory. */
    bool (*reset)(struct br_unpackers *unpackers);
    /* Uses up input, and clears `in_member` at the member's end. */
    struct br_error *(*step)(struct br_unpack_stream *unpack, char *into, size_t room, size_t *got);
};

static struct br_error *corrupt(const struct br_unpack_stream *unpack, const char *cause) {
    return br_error_new(BR_SYNTAX, "the %s data is corrupt (%s)", unpack->packing->name, cause);
}

static struct {
    __typeof__(isal_inflate_init) *init;
    __typeof__(isal_inflate) *inflate;
} isal;

static struct br_library isal_library = {
    .file = "libisal.so.2",
    .need = "gzip needs ISA-L",
    .symbols = (const struct br_symbol[]){{"isal_inflate_init", &isal.init},
                                          {"isal_inflate", &isal.inflate},
                                          {0}},
};

static bool gzip_is_start(const unsigned char *bytes) {
    enum { RESERVED_FLAGS = 0xe0 };
    return bytes[0] == 0x1f && bytes[1] == 0x8b && !(bytes[3] & RESERVED_FLAGS);
}

static bool gzip_reset(struct br_unpackers *unpackers) {
    if (!unpackers->gzip)
        unpackers->gzip = calloc(1, sizeof *unpackers->gzip);
    if (!unpackers->gzip)
        return false;
    isal.init(unpackers->gzip);
    unpackers->gzip->crc_flag = ISAL_GZIP;
    return true;
}

static struct br_error *gzip_step(struct br_unpack_stream *unpack, char *into, size_t room,
                                  size_t *got) {
    struct inflate_state *gzip = unpack->unpackers->gzip;
    gzip->next_in = (uint8_t *)unpack->input.text;
    gzip->avail_in = (uint32_t)unpack->input.length;
    gzip->next_out = (uint8_t *)into;
    gzip->avail_out = (uint32_t)room;
    int status = isal.inflate(gzip);
    if (status == ISAL_INCORRECT_CHECKSUM)
        return corrupt(unpack, "its checksum is wrong");
    if (status != ISAL_DECOMP_OK)
        return corrupt(unpack, "it cannot be decoded");
    br__window_drop(&unpack->input, unpack->input.length - gzip->avail_in);
    *got = room - gzip->avail_out;
    unpack->in_member = gzip->block_state != ISAL_BLOCK_FINISH;
    return NULL;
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
        return corrupt(unpack, ZSTD_getErrorName(status));
    }
}

static bool xz_is_start(const unsigned char *bytes) {
    return memcmp(bytes, "\3757zXZ", 5) == 0;
}

static bool xz_reset(struct br_unpackers *unpackers) {
    return lzma_stream_decoder(&unpackers->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static struct br_error *xz_step(struct br_unpack_stream *unpack, char *into, size_t room,
                                size_t *got) {
    lzma_stream *xz = &unpack->unpackers->xz;
    xz->next_in = (const uint8_t *)unpack->input.text;
    xz->avail_in = unpack->input.length;
    xz->next_out = (uint8_t *)into;
    xz->avail_out = room;
    lzma_ret status = lzma_code(xz, LZMA_RUN);
    br__window_drop(&unpack->input, unpack->input.length - xz->avail_in);
    *got = room - xz->avail_out;
    unpack->in_member = status != LZMA_STREAM_END;
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
    case LZMA_STREAM_END:
        return NULL;
    case LZMA_MEM_ERROR:
        return br_error_no_memory();
    case LZMA_MEMLIMIT_ERROR:
        return br_error_new(BR_TOO_LARGE, "the xz data needs memory over the limit of 256 MiB");
    default:
        return corrupt(unpack, "it cannot be decoded, or its checksum is wrong");
    }
}

static struct {
    __typeof__(BZ2_bzDecompressInit) *init;
    __typeof__(BZ2_bzDecompress) *decompress;
    __typeof__(BZ2_bzDecompressEnd) *end;
} bz2;

static struct br_library bz2_library = {
    .file = "libbz2.so.1",
    .need = "bzip2 needs libbz2",
    .symbols = (const struct br_symbol[]){{"BZ2_bzDecompressInit", &bz2.init},
                                          {"BZ2_bzDecompress", &bz2.decompress},
                                          {"BZ2_bzDecompressEnd", &bz2.end},
                                          {0}},
};

static bool bzip2_is_start(const unsigned char *bytes) {
    return memcmp(bytes, "BZh", 3) == 0;
}

static void bzip2_release(struct br_unpackers *unpackers) {
    if (unpackers->bzip2.state)
        bz2.end(&unpackers->bzip2);
}

static bool bzip2_reset(struct br_unpackers *unpackers) {
    bzip2_release(unpackers);
    return bz2.init(&unpackers->bzip2, 0, 0) == BZ_OK;
}

static struct br_error *bzip2_step(struct br_unpack_stream *unpack, char *into, size_t room,
                                   size_t *got) {
    bz_stream *bzip2 = &unpack->unpackers->bzip2;
    bzip2->next_in = (char *)unpack->input.text;
    bzip2->avail_in = (unsigned)unpack->input.length;
    bzip2->next_out = into;
    bzip2->avail_out = (unsigned)room;
    int status = bz2.decompress(bzip2);
    br__window_drop(&unpack->input, unpack->input.length - bzip2->avail_in);
    *got = room - bzip2->avail_out;
    unpack->in_member = status != BZ_STREAM_END;
    if (status == BZ_OK || status == BZ_STREAM_END)
        return NULL;
    if (status == BZ_MEM_ERROR)
        return br_error_no_memory();
    return corrupt(unpack, "it cannot be decoded, or its checksum is wrong");
}

static const struct br_packing packings[] = {
    {".gz", ".tgz", "gzip", "application/gzip", &isal_library, gzip_is_start, gzip_reset,
     gzip_step},
    {".zst", ".tzst", "zstd", "application/zstd", NULL, zstd_is_start, zstd_reset, zstd_step},
    {".xz", ".txz", "xz", "application/x-xz", NULL, xz_is_start, xz_reset, xz_step},
    {".bz2", ".tbz2", "bzip2", "application/x-bzip2", &bz2_library, bzip2_is_start, bzip2_reset,
     bzip2_step},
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

const struct br_packing *br__packing_of_tar(const char *name) {
    for (size_t i = 0; i < BR_COUNT(packings); i++)
        if (strcasecmp(br__path_extension(name), packings[i].tar_extension) == 0)
            return &packings[i];
    return NULL;
}

const struct br_packing *br__packing_named(const char *name) {
    if (name && strcasecmp(name, "x-gzip") == 0) /* as old servers call it */
        name = "gzip";
    for (size_t i = 0; name && i < BR_COUNT(packings); i++)
        if (strcasecmp(packings[i].name, name) == 0)
            return &packings[i];
    return NULL;
}

const char *br__packing_media_type(const struct br_packing *packing) {
    return packing->media_type;
}

static struct br_error *refuse_start(const struct br_unpack_stream *unpack) {
    const char *name = unpack->packing->name;
    if (unpack->members)
        return br_error_new(BR_SYNTAX, "other bytes follow the %s data", name);
    if (unpack->input.length)
        return br_error_new(BR_SYNTAX, "is not %s data, despite its name", name);
    return br_error_new(BR_SYNTAX, "file is empty, so it is not %s data", name);
}

/* Starts the next member, if there is one. Zeros after the last are padding, as from a tape. */
static struct br_error *start_member(struct br_unpack_stream *unpack) {
    struct br_window *input = &unpack->input;
    struct br_error *err;
    while (!(err = br__window_fill(input, LONGEST_HEADER)) && unpack->members && input->length &&
           !*input->text)
        br__window_drop(input, 1);
    if (err || (unpack->members && !input->length))
        return err;
    if (!unpack->packing->is_start((const unsigned char *)input->text))
        return refuse_start(unpack);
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
    free(unpackers->gzip);
    ZSTD_freeDCtx(unpackers->zstd);
    lzma_end(&unpackers->xz);
    bzip2_release(unpackers);
}

struct br_error *br__unpack_open(struct br_unpack_stream *unpack, const struct br_packing *packing,
                                 struct br_stream *source, struct br_worker *worker,
                                 struct br_tools *tools) {
    static const struct br_tool tool = {sizeof(struct br_unpackers), release_unpackers};
    struct br_error *err = packing->library ? br__library_load(packing->library) : NULL;
    if (err)
        return err;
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
