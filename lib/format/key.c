#include "format/key.h"

#include <strings.h>

#include "format/pointer.h"
#include "format/stable_hash.h"

static bool is_named_roughly(const struct br_value *key, const char *name, size_t length) {
    const char *text = key->text, *end = text + key->length;
    while (text < end && *text == ' ')
        text++;
    while (text < end && end[-1] == ' ')
        end--;
    return (size_t)(end - text) == length && strncasecmp(text, name, length) == 0;
}

const struct br_value *br__field_find(const struct br_value *record, const char *name,
                                      size_t length) {
    if (*name == '/')
        return br__pointer_find(record, name, length);
    if (record->type != BR_OBJECT)
        return NULL;
    BR_EACH_KEY (key, record)
        if (key->length == length && memcmp(key->text, name, length) == 0)
            return key + 1;
    BR_EACH_KEY (key, record)
        if (is_named_roughly(key, name, length))
            return key + 1;
    return NULL;
}

static bool is_empty(const struct br_value *value) {
    if (!value || value->type == BR_NULL)
        return true;
    size_t spaces = 0;
    while (value->type == BR_STRING && spaces < value->length && value->text[spaces] == ' ')
        spaces++;
    return value->type == BR_STRING && spaces == value->length;
}

uint64_t br__key_take(const struct br_key_fields *fields, const struct br_value *record,
                      struct br_reading *reading) {
    uint64_t hash = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->names[i];
        const struct br_value *value = br__field_find(record, name, strlen(name));
        if (is_empty(value)) {
            br__reading_problem(reading, value ? value->offset : record->offset, BR_SCHEMA, NULL,
                                "the key field '%s' is empty or missing", name);
            return 0;
        }
        hash = br__stable_hash_as_text(value, hash);
    }
    return hash ? hash : 1;
}
