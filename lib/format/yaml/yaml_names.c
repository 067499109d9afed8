/* The table that finds anchors and repeated keys. Open addressing, at most half full. */
#include <stdlib.h>
#include <xxhash.h>

#include "format/yaml/yaml.h"

enum { FIRST_CAPACITY = 256 };

static struct br_yaml_name *slot_for(const struct br_yaml_names *names,
                                     const struct br_yaml_name *name) {
    for (size_t at = XXH3_64bits_withSeed(name->text, name->length, name->scope);; at++) {
        struct br_yaml_name *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->scope || (slot->scope == name->scope && slot->length == name->length &&
                             memcmp(slot->text, name->text, name->length) == 0))
            return slot;
    }
}

static bool grow(struct br_yaml_names *names) {
    struct br_yaml_names larger = {.count = names->count,
                                   .capacity = BR_MAX(names->capacity * 2, FIRST_CAPACITY)};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].scope)
            *slot_for(&larger, &names->slots[i]) = names->slots[i];
    free(names->slots);
    *names = larger;
    return true;
}

struct br_yaml_name *br__yaml_names_enter(struct br_yaml_names *names, uint64_t scope,
                                          const struct br_value *name) {
    if (names->count * 2 >= names->capacity && !grow(names))
        return NULL;
    const struct br_yaml_name wanted = {name->text, scope, name->length, BR_YAML_NO_NODE};
    struct br_yaml_name *slot = slot_for(names, &wanted);
    if (!slot->scope) {
        *slot = wanted;
        names->count++;
    }
    return slot;
}

/* A table that one document made large is let go, or each small one after it would pay for it. */
void br__yaml_names_clear(struct br_yaml_names *names) {
    if (names->capacity > FIRST_CAPACITY)
        br__yaml_names_release(names);
    if (names->count)
        memset(names->slots, 0, names->capacity * sizeof *names->slots);
    names->count = 0;
}

void br__yaml_names_release(struct br_yaml_names *names) {
    free(names->slots);
    *names = (struct br_yaml_names){0};
}
