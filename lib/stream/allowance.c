#include "stream/allowance.h"

#include "base/text.h"

/* A file is refused only past both the size and the ratio. Real data packs well under 100 to 1. */
#define SIZE_LIMIT BR_GIB
enum { RATIO_LIMIT = 500, MEMBER_LIMIT = 1000000 };

static uint64_t size_limit(const struct br_allowance *allowance) {
    return BR_MAX(allowance->max_size, SIZE_LIMIT);
}

static bool has_too_many_bytes(const struct br_allowance *allowance) {
    uint64_t stored = BR_MAX(allowance->stored->stamp.size, allowance->stored->offset);
    return allowance->bytes > size_limit(allowance) && allowance->bytes / RATIO_LIMIT > stored;
}

/* The counts come from the archive, which may claim anything. */
static void add(uint64_t *total, uint64_t count) {
    *total += BR_MIN(count, UINT64_MAX - *total);
}

struct br_error *br__allowance_add_bytes(struct br_allowance *allowance, uint64_t count) {
    add(&allowance->bytes, count);
    if (!has_too_many_bytes(allowance))
        return NULL;
    return br_error_new(BR_TOO_LARGE,
                        "the archive unpacks to over %d times its size, and past the limit of %s "
                        "for such archives (--max-size)",
                        RATIO_LIMIT, br__text_size(size_limit(allowance)).text);
}

struct br_error *br__allowance_add_members(struct br_allowance *allowance, uint64_t count) {
    add(&allowance->members, count);
    if (allowance->members <= MEMBER_LIMIT)
        return NULL;
    return br_error_new(BR_TOO_LARGE, "the archive has more than the limit of %d members",
                        MEMBER_LIMIT);
}

bool br__allowance_is_spent(const struct br_allowance *allowance) {
    return allowance->members > MEMBER_LIMIT || has_too_many_bytes(allowance);
}

static struct br_error *read_counted(struct br_stream *stream, char *into, size_t room,
                                     size_t *got) {
    struct br_counted_stream *counted = BR_CONTAINER(stream, struct br_counted_stream, stream);
    struct br_error *err = counted->source->read(counted->source, into, room, got);
    return err ? err : br__allowance_add_bytes(counted->allowance, *got);
}

struct br_counted_stream br__counted_stream(struct br_stream *source,
                                            struct br_allowance *allowance) {
    return (struct br_counted_stream){
        .stream.read = read_counted, .source = source, .allowance = allowance};
}
