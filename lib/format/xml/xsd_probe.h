/*
 * libxml2 does not tell which type a value has. To learn which values are IDs, or references to
 * them, the schema is compiled again with that type replaced by one that accepts nothing. In a
 * document that is valid, the values that such a probe rejects are the ones that have the type.
 */
#ifndef BR_FORMAT_XML_XSD_PROBE_H
#define BR_FORMAT_XML_XSD_PROBE_H

#include <libxml/xmlschemas.h>

#include "format/xml/xml.h"

enum br_xsd_probe { BR_NO_PROBE, BR_ID_PROBE, BR_REFERENCE_PROBE };

/** Changes one element of a schema file, as it is loaded. False when out of memory. */
bool br__xsd_probe_rewrite(enum br_xsd_probe probe, xmlNode *element);

/** Gets one word from the text of `element`, or from one of its attributes. */
typedef void br_xsd_found_fn(const xmlNode *element, bool is_in_attribute, const char *word,
                             void *user);

/** Calls `found` for each value that the compiled probe rejects. False when out of memory. */
bool br__xsd_probe_run(xmlSchema *probe, xmlDoc *document, br_xsd_found_fn *found, void *user);

#endif
