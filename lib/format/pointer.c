#include "format/pointer.h"

#include <string.h>

size_t br__pointer_step(const char *pointer, size_t length) {
    const char *slash = memchr(pointer + 1, '/', length - 1);
    return slash ? (size_t)(slash - pointer) : length;
}

bool br__pointer_names(const char *step, size_t step_length, const char *key, size_t key_length) {
    size_t matched = 0;
    for (size_t i = 1; i < step_length; i++) {
        char byte = step[i];
        if (byte == '~' && i + 1 < step_length && (step[i + 1] == '0' || step[i + 1] == '1'))
            byte = step[++i] == '0' ? '~' : '/';
        if (matched == key_length || key[matched++] != byte)
            return false;
    }
    return matched == key_length;
}

size_t br__pointer_index(const char *step, size_t length) {
    enum { MOST_DIGITS = 18 };
    if (length < 2 || length - 1 > MOST_DIGITS || (step[1] == '0' && length > 2))
        return SIZE_MAX;
    size_t index = 0;
    for (size_t i = 1; i < length; i++) {
        if (step[i] < '0' || step[i] > '9')
            return SIZE_MAX;
        index = index * 10 + (size_t)(step[i] - '0');
    }
    return index;
}

static const struct br_value *child_at(const struct br_value *value, const char *step,
                                       size_t length) {
    if (value->type == BR_OBJECT) {
        BR_EACH_KEY (key, value)
            if (br__pointer_names(step, length, key->text, key->length))
                return key + 1;
    } else if (value->type == BR_ARRAY) {
        size_t index = br__pointer_index(step, length);
        BR_EACH_ELEMENT (element, value)
            if (index-- == 0)
                return element;
    }
    return NULL;
}

const struct br_value *br__pointer_find(const struct br_value *root, const char *pointer,
                                        size_t length) {
    while (root && length) {
        size_t step = br__pointer_step(pointer, length);
        root = child_at(root, pointer, step);
        pointer += step;
        length -= step;
    }
    return root;
}
