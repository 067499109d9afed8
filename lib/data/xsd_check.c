/* Feeds one document to libxml2's streaming validator, and places what that finds. */
#include <libxml/xmlschemas.h>
#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "data/xml.h"
#include "data/xsd.h"

struct br_xsd_check {
    struct br_reading *reading;
    xmlSchemaValidCtxt *validator;
    xmlSchemaSAXPlugStruct *plug;
    xmlSAXHandler *handlers;
    void *handlers_user;
    /* Gathered, because the validator measures all it has so far for each piece that it gets. */
    struct br_buf text;
    unsigned depth;
    struct br_position starts[BR_XML_MAX_DEPTH + 1];
};

static void on_violation(void *user, BR_XML_FAULT *fault) {
    struct br_xsd_check *check = user;
    struct br_position at = check->starts[check->depth];
    if (fault->level >= XML_ERR_ERROR)
        br__findings_add(&check->reading->findings,
                         br__error_at(br__xml_explain(fault), at.line, at.column));
}

struct br_error *br__xsd_check_new(struct br_reading *reading, struct br_xsd_check **out) {
    xmlSchema *schema = br__xsd_compiled(reading->visitor);
    if (!schema)
        return br_error_new(BR_UNSUPPORTED, "only an .xsd schema applies to XML");
    struct br_xsd_check *check = calloc(1, sizeof *check);
    if (check && (check->validator = xmlSchemaNewValidCtxt(schema))) {
        check->reading = reading;
        xmlSchemaSetValidStructuredErrors(check->validator, on_violation, check);
        /* With no handlers to wrap, it hands out its own. */
        check->plug = xmlSchemaSAXPlug(check->validator, &check->handlers, &check->handlers_user);
    }
    if (!check || !check->plug) {
        br__xsd_check_free(check);
        return br_error_no_memory();
    }
    *out = check;
    return NULL;
}

static void hand_over_text(struct br_xsd_check *check) {
    if (check->text.length)
        check->handlers->characters(check->handlers_user,
                                    (const xmlChar *)br__buf_text(&check->text),
                                    (int)check->text.length);
    br__buf_clear(&check->text);
}

void br__xsd_check_open(struct br_xsd_check *check, const struct br_xml_element *element,
                        struct br_position start) {
    hand_over_text(check);
    check->starts[++check->depth] = start;
    check->handlers->startElementNs(check->handlers_user, element->name, element->prefix,
                                    element->uri, element->namespace_count, element->namespaces,
                                    element->attribute_count, element->defaulted_count,
                                    element->attributes);
}

struct br_error *br__xsd_check_text(struct br_xsd_check *check, const xmlChar *text,
                                    size_t length) {
    size_t limit = BR_MIN(br__reading_record_limit(check->reading), INT_MAX / 2);
    if (check->text.length + length > limit)
        return br__reading_limit_error("the text of an element", limit);
    br__buf_add(&check->text, text, length);
    return br__buf_error(&check->text);
}

void br__xsd_check_close(struct br_xsd_check *check, const struct br_xml_element *element) {
    hand_over_text(check);
    check->handlers->endElementNs(check->handlers_user, element->name, element->prefix,
                                  element->uri);
    if (--check->depth || check->reading->findings.problem_count)
        return;
    if (xmlSchemaIsValid(check->validator) != 1)
        br__findings_add(&check->reading->findings,
                         br_error_new(BR_SCHEMA, "does not follow the schema"));
}

void br__xsd_check_free(struct br_xsd_check *check) {
    if (!check)
        return;
    if (check->plug)
        xmlSchemaSAXUnplug(check->plug);
    xmlSchemaFreeValidCtxt(check->validator);
    br__buf_release(&check->text);
    free(check);
}
