/* Input: a byte of options, then a zip or a tar, which may be packed. */
#include "fuzz/fuzz.h"
#include "stream/archive.h"
#include "stream/unpack.h"

/* Enough to reach every path; a bomb would only make the run slow. */
#define MOST_BYTES BR_MIB

/* False if it was left early. A member that ends without an error has its stated size. */
static bool read_member(struct br_member *member, size_t room, uint64_t *total) {
    char block[4096];
    for (uint64_t length = 0; *total < MOST_BYTES;) {
        size_t got;
        struct br_error *err = member->stream.read(&member->stream, block, room, &got);
        require(got <= room && (err || got || length == member->size));
        br_error_free(err);
        if (err || !got)
            return true;
        length += got;
        *total += got;
    }
    return false;
}

static struct br_error *read_members(struct br_archive *archive, size_t room) {
    uint64_t total = 0;
    for (struct br_member *member; !br__archive_is_broken(archive);) {
        struct br_error *err = br__archive_next(archive, &member);
        if (err || !member || !read_member(member, room, &total))
            return err;
        require(!br__archive_finish_member(archive));
    }
    return NULL;
}

static struct br_error *open_tar(struct br_file *file, const struct br_packing *packing,
                                 struct br_unpack_stream *unpack, struct br_tools *tools,
                                 struct br_allowance *allowance, struct br_archive **archive) {
    if (!packing)
        return br__archive_open_tar(&file->stream, NULL, allowance, archive);
    struct br_error *err = br__unpack_open(unpack, packing, &file->stream, NULL, tools);
    return err ? err : br__archive_open_tar(&unpack->stream, NULL, allowance, archive);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const packings[] = {NULL, "gzip", "xz", "bzip2"};
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    bool is_zip = choice & 4;
    struct br_file file;
    br__file_open_memory(&file, input.text, input.length);
    struct br_allowance allowance = {.stored = &file};
    struct br_tools tools = {0};
    struct br_unpack_stream unpack;
    struct br_archive *archive = NULL;
    struct br_error *err = is_zip ? br__archive_open_zip(&file, &allowance, &archive)
                                  : open_tar(&file, br__packing_named(packings[choice & 3]),
                                             &unpack, &tools, &allowance, &archive);
    if (!err)
        err = read_members(archive, choice & 8 ? 7 : 4096);
    if (!err && is_zip && !br__archive_is_broken(archive))
        err = br__archive_find(archive, "prices.csv", &(struct br_member *){NULL});
    br_error_free(err);
    br__archive_free(archive);
    br__tools_release(&tools);
    return 0;
}
