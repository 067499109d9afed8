#include "report/totals.h"

uint64_t br__duration_bound(size_t bucket) {
    static const uint64_t first_decade[] = {10, 20, 50};
    uint64_t bound = first_decade[bucket % 3];
    for (size_t decades = bucket / 3; decades; decades--)
        bound *= 10;
    return bound;
}

void br__totals_add(struct br_totals *totals, const struct br_row *row) {
    uint64_t microseconds = br__row_microseconds(row);
    size_t bucket = 0;
    while (bucket + 1 < BR_DURATION_BUCKETS && microseconds > br__duration_bound(bucket))
        bucket++;
    totals->durations[bucket][row->failed]++;
    totals->microseconds += microseconds;
    totals->bytes += br__row_number(row, BR_FIELD_BYTES);
    uint64_t attempts = br__row_number(row, BR_FIELD_ATTEMPTS);
    totals->retries += attempts ? attempts - 1 : 0;
}
