/*
 * Feeds one document to libxml2's streaming validator, and places what that finds. It checks no
 * IDs, so the schema's probes stream beside it and name them.
 */
#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "format/xml/xsd.h"
#include "format/xml/xsd_ids.h"
#include "format/xml/xsd_own_type.h"

struct validator {
    xmlSchemaValidCtxt *context;
    xmlSchemaSAXPlugStruct *plug;
    xmlSAXHandler *handlers;
    void *user;
};

struct search {
    struct br_xsd_search search;
    struct br_xsd_check *check;
};

struct br_xsd_check {
    struct br_reading *reading;
    struct validator validators[1 + BR_MOST_PROBES]; /* the schema's own comes first */
    size_t validator_count;
    struct search searches[BR_MOST_PROBES];
    struct br_xsd_ids ids;
    struct br_buf prefixes;
    enum br_xsd_own_type own_type; /* of the element that was opened last, until it closes */
    /* Text is handed over in one piece, since the validator takes quadratic time on many. */
    struct br_buf text;
    unsigned depth;
    struct br_xml_place places[BR_XML_MAX_DEPTH + 1];
};

static void on_violation(void *user, BR_XML_FAULT *fault) {
    struct br_xsd_check *check = user;
    struct br_position at = check->places[check->depth].start;
    if (fault->level >= XML_ERR_ERROR)
        br__findings_add(&check->reading->findings,
                         br__error_at(br__xml_explain(fault), at.line, at.column));
}

static void add_name(struct br_xsd_check *check, bool is_id, const char *name, size_t length) {
    if (is_id)
        br__xsd_ids_add(&check->ids, &check->places[check->depth], name, length);
    else
        br__xsd_ids_refer(&check->ids, &check->places[check->depth], name, length);
}

static void on_found(struct br_xsd_search *search, const char *name, size_t length) {
    struct br_xsd_check *check = BR_CONTAINER(search, struct search, search)->check;
    if (check->own_type == BR_OWN_OTHER)
        add_name(check, search->probe->kind == BR_ID_PROBE, name, length);
}

static bool add_validator(struct br_xsd_check *check, xmlSchema *schema,
                          xmlStructuredErrorFunc handler, void *user) {
    struct validator *validator = &check->validators[check->validator_count++];
    validator->context = xmlSchemaNewValidCtxt(schema);
    if (!validator->context)
        return false;
    xmlSchemaSetValidStructuredErrors(validator->context, handler, user);
    /* With no handlers to wrap, it hands out its own. */
    validator->plug = xmlSchemaSAXPlug(validator->context, &validator->handlers, &validator->user);
    return validator->plug;
}

static bool add_validators(struct br_xsd_check *check, const struct br_xsd_rules *rules) {
    bool fits = add_validator(check, rules->compiled, on_violation, check);
    for (size_t i = 0; fits && i < rules->probe_count; i++) {
        const struct br_xsd_probe *probe = &rules->probes[i];
        struct search *search = &check->searches[i];
        *search = (struct search){{.probe = probe, .found = on_found}, check};
        fits = add_validator(check, probe->compiled, br__xsd_search_on_rejection, &search->search);
    }
    return fits;
}

struct br_error *br__xsd_check_new(struct br_reading *reading, struct br_xsd_check **out) {
    const struct br_xsd_rules *rules = br__xsd_rules(reading->visitor);
    if (!rules)
        return br_error_new(BR_UNSUPPORTED, "only an .xsd schema applies to XML");
    struct br_xsd_check *check = calloc(1, sizeof *check);
    if (!check || !add_validators(check, rules)) {
        br__xsd_check_free(check);
        return br_error_no_memory();
    }
    check->reading = reading;
    *out = check;
    return NULL;
}

/* IDs count only in a document that is otherwise valid, so the probes stop at its first problem. */
static bool is_fed(const struct br_xsd_check *check, size_t validator) {
    if (validator >= check->validator_count)
        return false;
    return validator == 0 || !check->reading->findings.problem_count;
}

static void hand_over_text(struct br_xsd_check *check) {
    for (size_t i = 0; check->text.length && is_fed(check, i); i++)
        check->validators[i].handlers->characters(check->validators[i].user,
                                                  (const xmlChar *)br__buf_text(&check->text),
                                                  (int)check->text.length);
    br__buf_clear(&check->text);
}

/* An xml:id is an ID whatever the schema says of it, and so the probes leave it out. */
static void add_xml_id(struct br_xsd_check *check, const struct br_xml_element *element) {
    struct br_xml_value id = br__xml_attribute(element, (const char *)XML_XML_NAMESPACE, "id");
    if (id.start)
        add_name(check, true, id.start, (size_t)(id.end - id.start));
}

static void add_own_names(struct br_xsd_check *check) {
    const char *word = br__buf_text(&check->text);
    for (size_t length; *(word += strspn(word, BR_XML_SPACES)); word += length) {
        length = strcspn(word, BR_XML_SPACES);
        add_name(check, check->own_type == BR_OWN_ID, word, length);
    }
}

static struct br_error *check_room_for_ids(struct br_xsd_check *check) {
    struct br_reading *reading = check->reading;
    size_t size = br__xsd_ids_size(&check->ids), limit = br__reading_document_limit(reading);
    bool is_out_of_memory = check->ids.is_out_of_memory || check->prefixes.failed;
    for (size_t i = 0; i + 1 < check->validator_count; i++)
        is_out_of_memory |= check->searches[i].search.is_out_of_memory;
    if (is_out_of_memory)
        return br_error_no_memory();
    if (size > limit)
        return br__reading_limit_error("the list of IDs and references", limit);
    return br__loan_raise(&reading->loan, size / BR_MIB * BR_MIB, reading->worker);
}

struct br_error *br__xsd_check_open(struct br_xsd_check *check,
                                    const struct br_xml_element *element,
                                    struct br_position start) {
    hand_over_text(check);
    check->places[++check->depth] = (struct br_xml_place){element->name, start};
    for (size_t i = 0; is_fed(check, i); i++)
        check->validators[i].handlers->startElementNs(
            check->validators[i].user, element->name, element->prefix, element->uri,
            element->namespace_count, element->namespaces, element->attribute_count,
            element->defaulted_count, element->attributes);
    if (!is_fed(check, 1))
        return NULL;
    add_xml_id(check, element);
    check->own_type = br__xsd_own_type(&check->prefixes, element, check->depth);
    return check_room_for_ids(check);
}

struct br_error *br__xsd_check_text(struct br_xsd_check *check, const xmlChar *text,
                                    size_t length) {
    size_t limit = BR_MIN(br__reading_record_limit(check->reading), INT_MAX / 2);
    if (check->text.length + length > limit)
        return br__reading_limit_error("the text of an element", limit);
    br__buf_add(&check->text, text, length);
    return br__buf_error(&check->text);
}

struct br_error *br__xsd_check_close(struct br_xsd_check *check,
                                     const struct br_xml_element *element) {
    struct br_findings *findings = &check->reading->findings;
    if (check->own_type != BR_OWN_OTHER)
        add_own_names(check);
    hand_over_text(check);
    for (size_t i = 0; is_fed(check, i); i++)
        check->validators[i].handlers->endElementNs(check->validators[i].user, element->name,
                                                    element->prefix, element->uri);
    check->own_type = BR_OWN_OTHER;
    struct br_error *err = is_fed(check, 1) ? check_room_for_ids(check) : NULL;
    if (--check->depth || err || findings->problem_count)
        return err;
    if (xmlSchemaIsValid(check->validators[0].context) == 1)
        br__xsd_ids_finish(&check->ids, findings);
    else
        br__findings_add(findings, br_error_new(BR_SCHEMA, "does not follow the schema"));
    return NULL;
}

void br__xsd_check_free(struct br_xsd_check *check) {
    if (!check)
        return;
    for (size_t i = 0; i < check->validator_count; i++) {
        if (check->validators[i].plug)
            xmlSchemaSAXUnplug(check->validators[i].plug);
        xmlSchemaFreeValidCtxt(check->validators[i].context);
    }
    br__xsd_ids_release(&check->ids);
    br__buf_release(&check->prefixes);
    br__buf_release(&check->text);
    free(check);
}
