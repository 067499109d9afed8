/* Headers that expire: they are fetched before the first request, and again after a 401. */
#ifndef BR_HTTP_SIGN_IN_H
#define BR_HTTP_SIGN_IN_H

#include <batchrun/promise.h>

#include "http/headers.h"
#include "http/options.h"

/** Set `source`, and zero the rest. */
struct br_sign_in {
    struct br_header_source *source;
    struct br_promise *headers; /* the latest; NULL when new ones are due */
    unsigned round;             /**< How often headers have been fetched. */
    uint64_t fetched_ms;
    bool is_accepted; /* the latest have had some reply other than 401 */
};

/** The promise of the current `struct br_headers`, borrowed. Starts to fetch them if need be. */
struct br_promise *br__sign_in_headers(struct br_sign_in *sign_in, uint64_t now_ms);

/** Notes the reply to a request with the headers of `round`. True if it should be repeated. */
bool br__sign_in_judge(struct br_sign_in *sign_in, unsigned round, bool is_refused,
                       uint64_t now_ms);

void br__sign_in_release(struct br_sign_in *sign_in);

#endif
