#include "http/sign_in.h"

enum { STALE_AFTER_MS = 60 * 1000 };

struct br_promise *br__sign_in_headers(struct br_sign_in *sign_in, uint64_t now_ms) {
    if (!sign_in->headers) {
        sign_in->headers = sign_in->source->fetch(sign_in->source);
        sign_in->round++;
        sign_in->fetched_ms = now_ms;
        sign_in->is_accepted = false;
    }
    return sign_in->headers;
}

/* If fresh headers were refused too, fetching more for each item would only load their issuer. */
static bool may_have_expired(const struct br_sign_in *sign_in, uint64_t now_ms) {
    return sign_in->round == 1 || sign_in->is_accepted ||
           now_ms - sign_in->fetched_ms >= STALE_AFTER_MS;
}

bool br__sign_in_judge(struct br_sign_in *sign_in, unsigned round, bool is_refused,
                       uint64_t now_ms) {
    if (round != sign_in->round || !sign_in->headers)
        return is_refused; /* Newer ones are here, or are due. */
    if (!is_refused)
        sign_in->is_accepted = true;
    if (!is_refused || !may_have_expired(sign_in, now_ms))
        return false;
    br__sign_in_release(sign_in);
    return true;
}

void br__sign_in_release(struct br_sign_in *sign_in) {
    br_promise_release(sign_in->headers);
    sign_in->headers = NULL;
}
