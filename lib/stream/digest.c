#include "stream/digest.h"

#include <openssl/evp.h>
#include <strings.h>

#include "stream/window.h"

static const struct {
    const char *name;
    size_t size;
} hashes[BR_HASH_COUNT] = {
    [BR_MD5] = {"md5", 16},       [BR_SHA1] = {"sha1", 20},     [BR_SHA224] = {"sha224", 28},
    [BR_SHA256] = {"sha256", 32}, [BR_SHA384] = {"sha384", 48}, [BR_SHA512] = {"sha512", 64},
};

/* One thread's, because fetching an algorithm costs more than hashing a small file. */
struct br_digesters {
    EVP_MD *algorithms[BR_HASH_COUNT];
    EVP_MD_CTX *contexts[BR_HASH_COUNT];
};

static void release_digesters(void *state) {
    struct br_digesters *digesters = state;
    for (size_t i = 0; i < BR_HASH_COUNT; i++) {
        EVP_MD_CTX_free(digesters->contexts[i]);
        EVP_MD_free(digesters->algorithms[i]);
    }
}

static const struct br_tool tool = {sizeof(struct br_digesters), release_digesters};

const char *br__hash_name(enum br_hash hash) {
    return hashes[hash].name;
}

size_t br__hash_size(enum br_hash hash) {
    return hashes[hash].size;
}

enum br_hash br__hash_named(const char *name, size_t length) {
    enum br_hash hash = 0;
    while (hash < BR_HASH_COUNT && (strlen(hashes[hash].name) != length ||
                                    strncasecmp(hashes[hash].name, name, length) != 0))
        hash++;
    return hash;
}

static struct br_error *refused(size_t hash) {
    /* The fault is this machine's, so the file must not be sorted out for it. */
    return br_error_retryable(
        br_error_new(BR_UNSUPPORTED, "OpenSSL cannot compute %s here", hashes[hash].name));
}

static struct br_error *read_and_digest(struct br_stream *stream, char *into, size_t room,
                                        size_t *got) {
    struct br_digest_stream *digest = BR_CONTAINER(stream, struct br_digest_stream, stream);
    struct br_error *err = digest->source->read(digest->source, into, room, got);
    for (size_t i = 0; !err && *got && i < BR_HASH_COUNT; i++)
        if (digest->hashes >> i & 1 &&
            !EVP_DigestUpdate(digest->digesters->contexts[i], into, *got))
            err = refused(i);
    return err;
}

struct br_error *br__digest_open(struct br_digest_stream *digest, struct br_stream *source,
                                 unsigned wanted, struct br_tools *tools) {
    struct br_digesters *digesters = br__tools_get(tools, &tool);
    if (!digesters)
        return br_error_no_memory();
    *digest = (struct br_digest_stream){
        .stream.read = read_and_digest, .source = source, .digesters = digesters, .hashes = wanted};
    for (size_t i = 0; i < BR_HASH_COUNT; i++) {
        if (!(wanted >> i & 1))
            continue;
        if (!digesters->algorithms[i])
            digesters->algorithms[i] = EVP_MD_fetch(NULL, hashes[i].name, NULL);
        if (!digesters->contexts[i])
            digesters->contexts[i] = EVP_MD_CTX_new();
        if (!digesters->algorithms[i] || !digesters->contexts[i] ||
            !EVP_DigestInit_ex2(digesters->contexts[i], digesters->algorithms[i], NULL))
            return refused(i);
    }
    return NULL;
}

struct br_error *br__digest_finish(struct br_digest_stream *digest, struct br_buf *storage,
                                   unsigned char digests[BR_HASH_COUNT][BR_LONGEST_DIGEST]) {
    struct br_window rest = br__window_over(&digest->stream, storage);
    struct br_error *err = br__window_drain(&rest);
    for (size_t i = 0; !err && i < BR_HASH_COUNT; i++)
        if (digest->hashes >> i & 1 &&
            !EVP_DigestFinal_ex(digest->digesters->contexts[i], digests[i], NULL))
            err = refused(i);
    return err;
}
