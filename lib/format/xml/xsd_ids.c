/* That each xs:ID is unique and each xs:IDREF has its target. */
#include "format/xml/xsd_ids.h"

#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"

struct reference {
    const xmlChar *element;
    size_t name; /* its offset */
    uint32_t line, column;
};

struct lookup {
    const struct br_xsd_ids *ids;
    const char *name;
    size_t length;
};

static bool is_same_name(uint64_t offset, const void *user) {
    const struct lookup *lookup = user;
    const char *known = lookup->ids->names.data + offset;
    return strncmp(known, lookup->name, lookup->length) == 0 && !known[lookup->length];
}

static struct br_hash_key key_of(const struct lookup *lookup) {
    return (struct br_hash_key){XXH3_64bits(lookup->name, lookup->length), is_same_name, lookup};
}

static bool is_known(const struct br_xsd_ids *ids, const char *name, size_t length) {
    return br__hash_table_find(&ids->known, key_of(&(struct lookup){ids, name, length}));
}

/* Returns its offset. */
static size_t keep_name(struct br_xsd_ids *ids, const char *name, size_t length) {
    size_t offset = ids->names.length;
    br__buf_add(&ids->names, name, length);
    br__buf_add_char(&ids->names, '\0');
    ids->is_out_of_memory |= ids->names.failed;
    return offset;
}

static void refuse(struct br_xsd_ids *ids, const struct br_xml_place *place, const char *words,
                   const char *name, size_t length) {
    struct br_error *problem = br_error_new(BR_SCHEMA, "element '%.64s': %s '%s'", place->name,
                                            words, br__text_excerpt(name, length).text);
    br__findings_add(&ids->findings, br__error_at(problem, place->start.line, place->start.column));
}

void br__xsd_ids_add(struct br_xsd_ids *ids, const struct br_xml_place *place, const char *name,
                     size_t length) {
    if (is_known(ids, name, length)) {
        refuse(ids, place, "an earlier element has the same ID,", name, length);
        return;
    }
    size_t offset = keep_name(ids, name, length);
    if (!ids->is_out_of_memory &&
        !br__hash_table_add(&ids->known, key_of(&(struct lookup){ids, name, length}), offset))
        ids->is_out_of_memory = true;
}

void br__xsd_ids_refer(struct br_xsd_ids *ids, const struct br_xml_place *place, const char *name,
                       size_t length) {
    if (is_known(ids, name, length))
        return;
    /* libxml2 counts lines and columns in 32 bits. */
    struct reference reference = {place->name, keep_name(ids, name, length),
                                  (uint32_t)place->start.line, (uint32_t)place->start.column};
    br__buf_add(&ids->waiting, &reference, sizeof reference);
    ids->is_out_of_memory |= ids->waiting.failed;
}

size_t br__xsd_ids_size(const struct br_xsd_ids *ids) {
    return ids->names.length + ids->waiting.length + ids->known.capacity * sizeof *ids->known.slots;
}

void br__xsd_ids_finish(struct br_xsd_ids *ids, struct br_findings *findings) {
    const struct reference *references = (const void *)ids->waiting.data;
    for (size_t i = 0; i < ids->waiting.length / sizeof *references; i++) {
        const char *name = ids->names.data + references[i].name;
        const struct br_xml_place place = {
            references[i].element, {.line = references[i].line, .column = references[i].column}};
        if (!is_known(ids, name, strlen(name)))
            refuse(ids, &place, "no element has the ID", name, strlen(name));
    }
    br__findings_join(findings, &ids->findings, 0);
}

void br__xsd_ids_release(struct br_xsd_ids *ids) {
    br__buf_release(&ids->names);
    br__hash_table_release(&ids->known);
    br__buf_release(&ids->waiting);
    br__findings_release(&ids->findings);
}
