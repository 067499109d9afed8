#include "item/source_tally.h"

#include <stdlib.h>

struct br_source_tally *br__source_tally_new(void) {
    struct br_source_tally *tally = malloc(sizeof *tally);
    if (tally)
        *tally = (struct br_source_tally){.shared.refs = 1};
    return tally;
}

struct br_source_tally *br__source_tally_ref(struct br_source_tally *tally) {
    if (tally)
        br__shared_ref(&tally->shared, 1);
    return tally;
}

void br__source_tally_release(struct br_source_tally *tally) {
    if (tally && br__shared_unref(&tally->shared, 1))
        free(tally);
}

bool br__failure_is_open(const struct br_error *error, int64_t status) {
    return error && (status == 401 || error->retryable || error->code == BR_CANCELLED ||
                     error->code == BR_UNCONFIRMED || error->code == BR_NOT_FOUND);
}
