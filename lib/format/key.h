/* --key: the fields that a record is known by. */
#ifndef BR_FORMAT_KEY_H
#define BR_FORMAT_KEY_H

#include "format/reading.h"

/** Each is a member's name, or a JSON pointer. */
struct br_key_fields {
    const char *const *names;
    size_t count;
};

/** The member with this name, or else the one that has it apart from case and outer spaces. */
const struct br_value *br__field_find(const struct br_value *record, const char *name,
                                      size_t length);

/** The hash of a record's key, which is never 0. If a field is empty: 0, and a problem. */
uint64_t br__key_take(const struct br_key_fields *fields, const struct br_value *record,
                      struct br_reading *reading);

/** A longer hash, which no journal stores. If a field is empty: false, and a problem. */
bool br__key_take_wide(const struct br_key_fields *fields, const struct br_value *record,
                       struct br_reading *reading, struct br_key_hash *hash);

/** False only if no field can be found in a member called `name`. */
bool br__key_may_use(const struct br_key_fields *fields, const struct br_value *name);

#endif
