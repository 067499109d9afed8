/* An element may make itself an ID or a reference with xsi:type, which no probe would show. */
#ifndef BR_FORMAT_XML_XSD_OWN_TYPE_H
#define BR_FORMAT_XML_XSD_OWN_TYPE_H

#include "format/xml/xml.h"

enum br_xsd_own_type { BR_OWN_OTHER, BR_OWN_ID, BR_OWN_REFERENCES };

/** Call it for each start tag. `prefixes` keeps those that are in scope; zero it to start. */
enum br_xsd_own_type br__xsd_own_type(struct br_buf *prefixes, const struct br_xml_element *element,
                                      unsigned depth);

#endif
