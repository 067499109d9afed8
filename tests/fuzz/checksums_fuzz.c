/* Input: a checksum list. */
#include "format/checksums.h"
#include "fuzz/fuzz.h"

/* As `sha256sum --zero` would write it, where no name needs escaping. */
static void write_list(struct br_buf *out, const struct br_checksums *checksums) {
    for (size_t i = 0; i < checksums->count; i++) {
        const struct br_checksum *line = &checksums->lines[i];
        br__buf_add_hex(out, line->digest, br__hash_size(line->hash));
        br__buf_add_text(out, " *");
        br__buf_add(out, line->name, strlen(line->name) + 1);
    }
}

static bool rewrite(struct bytes list, struct br_buf *out) {
    struct br_checksums checksums = {0};
    put_file("SUMS", list);
    struct br_error *err = br__checksums_load(&checksums, "SUMS");
    bool is_good = !err;
    if (is_good)
        write_list(out, &checksums);
    br_error_free(err);
    br__checksums_release(&checksums);
    return is_good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct br_buf once = {0}, twice = {0};
    if (rewrite((struct bytes){(const char *)data, size}, &once))
        require(rewrite((struct bytes){once.data, once.length}, &twice));
    require_same(&once, &twice);
    return 0;
}
