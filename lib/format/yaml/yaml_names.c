/* The table that finds anchors and repeated keys. */
#include <xxhash.h>

#include "format/yaml/yaml.h"

struct lookup {
    const struct br_yaml_names *names;
    struct br_yaml_name name;
};

static struct br_yaml_name *entry_at(const struct br_yaml_names *names, uint64_t index) {
    return (struct br_yaml_name *)(void *)names->entries.data + index;
}

static bool is_same_name(uint64_t index, const void *user) {
    const struct lookup *lookup = user;
    const struct br_yaml_name *a = entry_at(lookup->names, index), *b = &lookup->name;
    return a->scope == b->scope && a->length == b->length &&
           memcmp(a->text, b->text, a->length) == 0;
}

struct br_yaml_name *br__yaml_names_enter(struct br_yaml_names *names, uint64_t scope,
                                          const struct br_value *name) {
    struct lookup lookup = {names, {name->text, scope, name->length, BR_YAML_NO_NODE}};
    struct br_hash_key key = {XXH3_64bits_withSeed(name->text, name->length, scope), is_same_name,
                              &lookup};
    if (!br__buf_reserve(&names->entries, sizeof lookup.name))
        return NULL;
    size_t count = names->table.count;
    const uint64_t *index = br__hash_table_add(&names->table, key, count);
    if (!index)
        return NULL;
    if (*index == count)
        br__buf_add(&names->entries, &lookup.name, sizeof lookup.name);
    return entry_at(names, *index);
}

void br__yaml_names_release(struct br_yaml_names *names) {
    br__hash_table_release(&names->table);
    br__buf_release(&names->entries);
}
