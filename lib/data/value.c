#include "data/value.h"

#include <stdlib.h>
#include <string.h>

const struct br_value *br__value_member(const struct br_value *object, const char *name) {
    if (object->type != BR_OBJECT)
        return NULL;
    size_t length = strlen(name);
    BR_EACH_KEY (key, object)
        if (key->length == length && memcmp(key->text, name, length) == 0)
            return key + 1;
    return NULL;
}

bool br__tree_reserve(struct br_tree *tree, size_t extra) {
    if (extra <= tree->capacity - tree->count)
        return true;
    if (extra > UINT32_MAX - tree->count)
        return false;
    size_t capacity = BR_MAX(BR_MAX(tree->capacity * 2, 256), tree->count + extra);
    struct br_value *values = realloc(tree->values, capacity * sizeof *values);
    if (!values)
        return false;
    tree->values = values;
    tree->capacity = capacity;
    return true;
}

void br__tree_clear(struct br_tree *tree) {
    tree->count = 0;
    if (tree->strings.used)
        br__arena_clear(&tree->strings);
}

void br__tree_release(struct br_tree *tree) {
    free(tree->values);
    br__arena_release(&tree->strings);
    *tree = (struct br_tree){0};
}
