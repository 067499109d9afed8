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

/* NULL, with a problem, if it is empty. */
static const struct br_value *find_filled(const struct br_value *record, const char *name,
                                          struct br_reading *reading) {
    const struct br_value *value = br__field_find(record, name, strlen(name));
    if (!is_empty(value))
        return value;
    br__reading_problem(reading, value ? value->offset : record->offset, BR_SCHEMA, NULL,
                        "the key field '%s' is empty or missing", name);
    return NULL;
}

uint64_t br__key_take(const struct br_key_fields *fields, const struct br_value *record,
                      struct br_reading *reading) {
    uint64_t hash = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct br_value *value = find_filled(record, fields->names[i], reading);
        if (!value)
            return 0;
        hash = br__stable_hash_as_text(value, hash);
    }
    return hash ? hash : 1;
}

bool br__key_take_wide(const struct br_key_fields *fields, const struct br_value *record,
                       struct br_reading *reading, struct br_key_hash *hash) {
    /* Seeds that differ in only a few bits would give related hashes for short keys. */
    uint64_t first = 0, second = 0x6a09e667f3bcc908;
    for (size_t i = 0; i < fields->count; i++) {
        const struct br_value *value = find_filled(record, fields->names[i], reading);
        if (!value)
            return false;
        first = br__stable_hash_as_text(value, first);
        second = br__stable_hash_as_text(value, second);
    }
    *hash = (struct br_key_hash){{(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second}};
    return true;
}

bool br__key_may_use(const struct br_key_fields *fields, const struct br_value *name) {
    for (size_t i = 0; i < fields->count; i++) {
        const char *field = fields->names[i];
        if (*field == '/' || br__value_is_text(name, field) ||
            is_named_roughly(name, field, strlen(field)))
            return true;
    }
    return false;
}
