/* What a page says around its records, such as where the next page is. */
#ifndef BR_SOURCE_PAGES_ENVELOPE_H
#define BR_SOURCE_PAGES_ENVELOPE_H

#include "base/buf.h"
#include "format/reading.h"

/** Zero it to start. */
struct br_envelope {
    const struct br_value *root; /**< The page, with only the last of its records. May be NULL. */
    const struct br_value *records; /**< Within `root`. May be NULL. */
    uint64_t hash;                  /**< Of all the records. */

    /* Private. */
    struct br_buf text;
    struct br_tree tree;
};

/** Streams a page of JSON whose records are at the pointer `at`. */
struct br_error *br__envelope_read(struct br_envelope *envelope, struct br_reading *reading,
                                   const char *at);

/** For a page in another format, sets only the hash. */
struct br_error *br__envelope_hash(struct br_envelope *envelope, struct br_reading *reading);

/** A member that shows that there are more pages. */
struct br_sign_of_more {
    const struct br_value *value; /**< An address, a cursor, or true. NULL if there is no sign. */
    struct br_buf pointer;        /**< You release it. */
};

/** With `only_flags`, only a member such as "has_more": true counts. */
struct br_sign_of_more br__envelope_find_more(const struct br_envelope *envelope, bool only_flags);

void br__envelope_release(struct br_envelope *envelope);

#endif
