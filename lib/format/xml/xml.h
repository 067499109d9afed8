/* What the XML reader and XSD share: libxml2's errors, and the validator that the reader feeds. */
#ifndef BR_FORMAT_XML_XML_H
#define BR_FORMAT_XML_XML_H

#include <libxml/parser.h>

#include "format/reading.h"

/* libxml2 2.12 made the error const. */
#if LIBXML_VERSION >= 21200
#define BR_XML_FAULT const xmlError
#else
#define BR_XML_FAULT xmlError
#endif

#define BR_XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"
#define BR_XML_SPACES " \t\r\n"
#define BR_XML_ENCODING_ADVICE "; name the file's encoding in its <?xml ... encoding=\"...\"?> line"

/** The handlers that this thread had before. */
struct br_xml_trap {
    xmlStructuredErrorFunc structured;
    xmlGenericErrorFunc generic;
    void *structured_user, *generic_user;
};

/** Starts libxml2, and sends all it says on this thread to `handler`, so that it prints nothing. */
struct br_xml_trap br__xml_trap_set(xmlStructuredErrorFunc handler, void *user);
void br__xml_trap_lift(const struct br_xml_trap *trap);

/** The fault in plain words, with its code and no position. */
struct br_error *br__xml_explain(const xmlError *fault);

struct br_xsd_check;

/** Starts to validate one document against the reading's visitor, which must be an XSD's. */
struct br_error *br__xsd_check_new(struct br_reading *reading, struct br_xsd_check **out);

/** An element as libxml2's SAX interface gives it. */
struct br_xml_element {
    const xmlChar *name, *prefix, *uri;
    int namespace_count, attribute_count, defaulted_count;
    const xmlChar **namespaces, **attributes;
};

struct br_xml_value {
    const char *start, *end;
};

/** The value without spaces around it. `start` is NULL if there is no such attribute. */
struct br_xml_value br__xml_attribute(const struct br_xml_element *element, const char *uri,
                                      const char *name);

enum { BR_XML_MAX_DEPTH = 256 };

/* Violations go into the findings, at the element's start. An error means that it cannot go on. */
struct br_error *br__xsd_check_open(struct br_xsd_check *check,
                                    const struct br_xml_element *element, struct br_position start);
struct br_error *br__xsd_check_text(struct br_xsd_check *check, const xmlChar *text, size_t length);
struct br_error *br__xsd_check_close(struct br_xsd_check *check,
                                     const struct br_xml_element *element);

/** Accepts NULL. */
void br__xsd_check_free(struct br_xsd_check *check);

#endif
