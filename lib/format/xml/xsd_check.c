/* Feeds one document to libxml2's streaming validator, and places what that finds. */
#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "format/xml/xsd.h"
#include "format/xml/xsd_ids.h"

struct br_xsd_check {
    struct br_reading *reading;
    const struct br_xsd_rules *rules;
    struct br_xsd_ids ids;
    xmlSchemaValidCtxt *validator;
    xmlSchemaSAXPlugStruct *plug;
    xmlSAXHandler *handlers;
    void *handlers_user;
    /* Text is handed over in one piece, since the validator takes quadratic time on many. */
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
    const struct br_xsd_rules *rules = br__xsd_rules(reading->visitor);
    if (!rules)
        return br_error_new(BR_UNSUPPORTED, "only an .xsd schema applies to XML");
    struct br_xsd_check *check = calloc(1, sizeof *check);
    if (check && (check->validator = xmlSchemaNewValidCtxt(rules->compiled))) {
        check->reading = check->ids.reading = reading;
        check->rules = check->ids.rules = rules;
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

/* IDs are checked last, so a document that has failed need not be held any further. */
static bool keeps_ids(const struct br_xsd_check *check) {
    return check->rules->has_ids && !check->reading->findings.problem_count;
}

struct br_error *br__xsd_check_open(struct br_xsd_check *check,
                                    const struct br_xml_element *element,
                                    struct br_position start) {
    hand_over_text(check);
    check->starts[++check->depth] = start;
    check->handlers->startElementNs(check->handlers_user, element->name, element->prefix,
                                    element->uri, element->namespace_count, element->namespaces,
                                    element->attribute_count, element->defaulted_count,
                                    element->attributes);
    return keeps_ids(check) ? br__xsd_ids_open(&check->ids, element, start) : NULL;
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

    struct br_error *err =
        keeps_ids(check) ? br__xsd_ids_close(&check->ids, check->text.data, check->text.length)
                         : NULL;
    hand_over_text(check);
    check->handlers->endElementNs(check->handlers_user, element->name, element->prefix,
                                  element->uri);
    if (--check->depth || err || check->reading->findings.problem_count)
        return err;
    if (xmlSchemaIsValid(check->validator) != 1)
        br__findings_add(&check->reading->findings,
                         br_error_new(BR_SCHEMA, "does not follow the schema"));
    return keeps_ids(check) ? br__xsd_ids_check(&check->ids) : NULL;
}

void br__xsd_check_free(struct br_xsd_check *check) {
    if (!check)
        return;
    if (check->plug)
        xmlSchemaSAXUnplug(check->plug);
    xmlSchemaFreeValidCtxt(check->validator);
    br__xsd_ids_release(&check->ids);
    br__buf_release(&check->text);
    free(check);
}
