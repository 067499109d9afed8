#include "mirror/owner.h"

#include <strings.h>
#include <xxhash.h>

#include "http/url.h"

/* These say when and by whom an address was signed, and change with its signature. */
static bool is_part_of_signature(const char *name, size_t length) {
    static const char *const prefixes[] = {"x-amz-", "x-goog-"};
    static const char *const names[] = {"expires", "expiry", "exp", "policy", "key-pair-id",
                                        "se",      "st",     "sv",  "skt",    "ske"};
    for (size_t i = 0; i < BR_COUNT(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    for (size_t i = 0; i < BR_COUNT(names); i++)
        if (strlen(names[i]) == length && strncasecmp(name, names[i], length) == 0)
            return true;
    return br__url_is_credential_name(name, length);
}

static uint64_t hash_unsigned(const char *url) {
    const char *at = url + strcspn(url, "?");
    uint64_t hash = XXH3_64bits(url, (size_t)(at - url));
    while (*at) {
        const char *parameter = at + 1;
        at = parameter + strcspn(parameter, "&");
        if (!is_part_of_signature(parameter, strcspn(parameter, "=&")))
            hash = XXH3_64bits_withSeed(parameter, (size_t)(at - parameter), hash);
    }
    return hash;
}

bool br__owner_of(const char *url, struct br_owner *owner) {
    struct br_buf identity = {0};
    br__url_add_identity(&identity, url);
    identity.length = strcspn(br__buf_text(&identity), "#");
    const char *text = br__buf_text(&identity);
    uint64_t exact = XXH3_64bits(text, strlen(text));
    *owner = (struct br_owner){.address = exact, .exact = (uint32_t)exact};
    owner->has_credential = br__url_next_credential(text, &(struct br_url_parameter){0});
    if (owner->has_credential)
        owner->address = hash_unsigned(text);
    bool fits = !identity.failed;
    br__buf_release(&identity);
    return fits;
}

bool br__owner_equal(const struct br_owner *a, const struct br_owner *b) {
    if (a->address != b->address)
        return false;
    return a->exact == b->exact || (!a->credential_counts && !b->credential_counts);
}
