/* Message digests, on OpenSSL, taken from a stream as it is read. */
#ifndef BR_STREAM_DIGEST_H
#define BR_STREAM_DIGEST_H

#include "base/buf.h"
#include "stream/stream.h"
#include "stream/tools.h"

enum br_hash { BR_MD5, BR_SHA1, BR_SHA224, BR_SHA256, BR_SHA384, BR_SHA512, BR_HASH_COUNT };
enum { BR_LONGEST_DIGEST = 64 };

const char *br__hash_name(enum br_hash hash);
size_t br__hash_size(enum br_hash hash);

/** In any letter case. BR_HASH_COUNT if there is none. */
enum br_hash br__hash_named(const char *name, size_t length);

struct br_digest_stream {
    struct br_stream stream;
    struct br_stream *source;
    struct br_digesters *digesters;
    unsigned hashes;
};

/** `wanted` has bit `1 << hash` set for each hash. */
struct br_error *br__digest_open(struct br_digest_stream *digest, struct br_stream *source,
                                 unsigned wanted, struct br_tools *tools);

/** Reads whatever is left of the source, then fills in the digests that were wanted. */
struct br_error *br__digest_finish(struct br_digest_stream *digest, struct br_buf *storage,
                                   unsigned char digests[BR_HASH_COUNT][BR_LONGEST_DIGEST]);

#endif
