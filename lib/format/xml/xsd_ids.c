/*
 * That each xs:ID is unique and each xs:IDREF has its target. libxml2 tells which attributes have
 * those types only when it validates a tree, so one is built beside the stream, and validated once
 * the stream has shown nothing else to be wrong. Probes find those in the text of elements.
 */
#include "format/xml/xsd_ids.h"

#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"
#include "format/xml/xsd_probe.h"

#define SPACES " \t\r\n"
enum {
    NODE_BYTES = 160,
    MOST_GROWTH = 64, /* of the tree over the file; only entities make it grow more */
};

static struct br_error *weigh(struct br_xsd_ids *ids, size_t nodes, size_t text) {
    struct br_reading *reading = ids->reading;
    size_t limit = br__reading_document_limit(reading);
    ids->weight += nodes * NODE_BYTES + text;
    if (reading->window.offset > limit ||
        ids->weight > limit + reading->window.offset * MOST_GROWTH)
        return br__reading_limit_error("the document, which is held whole for its IDs,", limit);
    return br__loan_raise(&reading->loan, ids->weight / BR_MIB * BR_MIB, reading->worker);
}

/* SAX gives five pointers for each: name, prefix, namespace, and the start and end of the value. */
static bool add_attribute(xmlNode *node, const xmlChar *const *parts) {
    xmlNs *space = parts[1] ? xmlSearchNs(node->doc, node, parts[1]) : NULL;
    xmlChar *value = xmlStrndup(parts[3], (int)(parts[4] - parts[3]));
    bool is_added = value && xmlNewNsProp(node, space, parts[0], value);
    xmlFree(value);
    return is_added;
}

struct br_error *br__xsd_ids_open(struct br_xsd_ids *ids, const struct br_xml_element *element,
                                  struct br_position start) {
    if (!ids->document && !(ids->document = xmlNewDoc(NULL)))
        return br_error_no_memory();
    struct br_position *kept = br__arena_alloc(&ids->positions, sizeof *kept);
    xmlNode *node = kept ? xmlNewDocNode(ids->document, NULL, element->name, NULL) : NULL;
    if (!node)
        return br_error_no_memory();
    *kept = start;
    node->_private = kept;
    ids->open = xmlAddChild(ids->open ? ids->open : (xmlNode *)ids->document, node);

    size_t spaces = (size_t)element->namespace_count, attributes = (size_t)element->attribute_count;
    size_t text = 0;
    for (size_t i = 0; i < spaces; i++)
        if (!xmlNewNs(node, element->namespaces[2 * i + 1], element->namespaces[2 * i]))
            return br_error_no_memory();
    if (element->uri)
        xmlSetNs(node, xmlSearchNs(ids->document, node, element->prefix));
    for (size_t i = 0; i < attributes; i++) {
        const xmlChar *const *parts = element->attributes + 5 * i;
        if (!add_attribute(node, parts))
            return br_error_no_memory();
        text += (size_t)(parts[4] - parts[3]);
    }
    return weigh(ids, 1 + spaces + 2 * attributes, text);
}

struct br_error *br__xsd_ids_close(struct br_xsd_ids *ids, const char *text, size_t length) {
    xmlNode *node = ids->open;
    ids->open = node->parent;
    /* Text beside elements has no type. */
    if (!length || node->children)
        return NULL;
    xmlNode *leaf = xmlNewDocTextLen(ids->document, (const xmlChar *)text, (int)length);
    return leaf && xmlAddChild(node, leaf) ? weigh(ids, 1, length) : br_error_no_memory();
}

static void refuse(struct br_xsd_ids *ids, const xmlNode *node, const char *words, const char *id) {
    const struct br_position *at = node->_private;
    struct br_error *problem = br_error_new(BR_SCHEMA, "element '%.64s': %s '%s'", node->name,
                                            words, br__text_excerpt(id, strlen(id)).text);
    br__findings_add(&ids->reading->findings, br__error_at(problem, at->line, at->column));
}

/* Each value has passed by itself, so one that fails in the tree is an ID that was there before. */
static void on_violation(void *user, BR_XML_FAULT *fault) {
    struct br_xsd_ids *ids = user;
    const xmlNode *node = fault->node;
    if (fault->code == XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1 && node && node->_private &&
        fault->str1)
        refuse(ids, node, "an earlier element has the same ID,", fault->str1);
    else if (fault->code == XML_ERR_NO_MEMORY || fault->code == XML_SCHEMAV_INTERNAL)
        br__findings_add(&ids->reading->findings, br_error_no_memory());
}

static xmlNode *next_node(xmlNode *node) {
    if (node->children)
        return node->children;
    while (node && !node->next)
        node = node->parent;
    return node ? node->next : NULL;
}

struct lookup {
    const struct br_buf *texts;
    const char *id;
};

static bool is_same_id(uint64_t offset, const void *user) {
    const struct lookup *lookup = user;
    return strcmp(lookup->texts->data + offset, lookup->id) == 0;
}

static struct br_hash_key key_of(const struct lookup *lookup) {
    return (struct br_hash_key){XXH3_64bits(lookup->id, strlen(lookup->id)), is_same_id, lookup};
}

static bool has_id(const struct br_xsd_ids *ids, const char *id) {
    return xmlGetID(ids->document, BAD_CAST id) ||
           br__hash_table_find(&ids->text_ids, key_of(&(struct lookup){&ids->id_texts, id}));
}

static bool add_text_id(struct br_xsd_ids *ids, const char *id) {
    size_t offset = ids->id_texts.length;
    br__buf_add(&ids->id_texts, id, strlen(id) + 1);
    return !ids->id_texts.failed &&
           br__hash_table_add(&ids->text_ids, key_of(&(struct lookup){&ids->id_texts, id}), offset);
}

static void on_probed_id(const xmlNode *element, bool is_in_attribute, const char *id, void *user) {
    struct br_xsd_ids *ids = user;
    if (is_in_attribute)
        return;
    if (has_id(ids, id))
        refuse(ids, element, "another element has the same ID,", id);
    else if (!add_text_id(ids, id))
        br__findings_add(&ids->reading->findings, br_error_no_memory());
}

static void check_reference(struct br_xsd_ids *ids, const xmlNode *element, const char *id) {
    if (!has_id(ids, id))
        refuse(ids, element, "no element has the ID", id);
}

static void on_probed_reference(const xmlNode *element, bool is_in_attribute, const char *id,
                                void *user) {
    struct br_xsd_ids *ids = user;
    if (!is_in_attribute || ids->rules->has_unclear_references)
        check_reference(ids, element, id);
}

/* This cuts the values into words where they stand, so it comes last. */
static void check_attribute_references(struct br_xsd_ids *ids, const xmlNode *element) {
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        bool refers =
            attribute->atype == XML_ATTRIBUTE_IDREF || attribute->atype == XML_ATTRIBUTE_IDREFS;
        if (!refers || !attribute->children || !attribute->children->content)
            continue;
        char *rest, *id = strtok_r((char *)attribute->children->content, SPACES, &rest);
        for (; id; id = strtok_r(NULL, SPACES, &rest))
            check_reference(ids, element, id);
    }
}

/* Makes libxml2 register the IDs in attributes and mark the references there. */
static bool validate_tree(struct br_xsd_ids *ids) {
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(ids->rules->compiled);
    xmlSchemaSetValidStructuredErrors(validator, on_violation, ids);
    bool has_run = validator && xmlSchemaValidateDoc(validator, ids->document) >= 0;
    xmlSchemaFreeValidCtxt(validator);
    return has_run;
}

static bool run_probe(struct br_xsd_ids *ids, xmlSchema *probe, br_xsd_found_fn *found) {
    return !probe || br__xsd_probe_run(probe, ids->document, found, ids);
}

struct br_error *br__xsd_ids_check(struct br_xsd_ids *ids) {
    const struct br_xsd_rules *rules = ids->rules;
    if (!validate_tree(ids) || !run_probe(ids, rules->id_probe, on_probed_id) ||
        !run_probe(ids, rules->reference_probe, on_probed_reference))
        return br_error_no_memory();
    if (rules->has_unclear_references)
        return NULL;
    for (xmlNode *node = ids->document->children; node; node = next_node(node))
        if (node->type == XML_ELEMENT_NODE)
            check_attribute_references(ids, node);
    return NULL;
}

void br__xsd_ids_release(struct br_xsd_ids *ids) {
    br__hash_table_release(&ids->text_ids);
    br__buf_release(&ids->id_texts);
    xmlFreeDoc(ids->document);
    br__arena_release(&ids->positions);
}
