#include "source/used_keys.h"

#include <inttypes.h>

#include "base/error.h"

void br__used_keys_add(struct br_used_keys *keys, uint64_t key, struct br_item *item,
                       uint64_t number) {
    const char *name = item->record.origin->name;
    if (!keys->names.length || strcmp(keys->names.data + keys->last_name, name) != 0) {
        keys->last_name = keys->names.length;
        br__buf_add(&keys->names, name, strlen(name) + 1);
    }
    size_t known = keys->table.count;
    uint64_t place = (uint64_t)keys->last_name << 32 | (uint32_t)number;
    const uint64_t *first =
        br__hash_table_add(&keys->table, (struct br_hash_key){.hash = key}, place);
    if (!first || keys->names.failed) {
        br__item_fail(item, br_error_no_memory());
    } else if (keys->table.count == known) {
        struct br_error *problem =
            br_error_new(BR_DUPLICATE, "has the same key as %s#%" PRIu32,
                         keys->names.data + (*first >> 32), (uint32_t)*first);
        br__item_fail(
            item, br__error_at(problem, item->record.position.line, item->record.position.column));
    }
    if (keys->names.failed)
        br__buf_release(&keys->names);
}

void br__used_keys_release(struct br_used_keys *keys) {
    br__hash_table_release(&keys->table);
    br__buf_release(&keys->names);
}
