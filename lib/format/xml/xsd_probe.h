/*
 * libxml2 does not tell which type a value has. To learn which values are IDs, or references to
 * them, the schema is compiled again with that type replaced by one that accepts nothing. In a
 * document that is valid, the names that such a probe rejects are the ones that have the type.
 */
#ifndef BR_FORMAT_XML_XSD_PROBE_H
#define BR_FORMAT_XML_XSD_PROBE_H

#include <libxml/xmlschemas.h>

#include "format/xml/xml.h"

enum br_xsd_probe_kind { BR_ID_PROBE, BR_REFERENCE_PROBE, BR_PROBE_KINDS };

struct br_xsd_probe {
    enum br_xsd_probe_kind kind;
    xmlSchema *compiled; /**< NULL if the schema has no such values. */
    bool has_cut_unions; /**< So it rejects text of other types too. */
};

/** Changes one element of a schema file, after its end tag. False when out of memory. */
bool br__xsd_probe_rewrite(struct br_xsd_probe *probe, xmlNode *element);

/** One probe's pass over one document. Set the first two members, and zero the rest. */
struct br_xsd_search {
    const struct br_xsd_probe *probe;
    void (*found)(struct br_xsd_search *search, const char *name, size_t length);
    bool is_out_of_memory;
    bool follows_atom; /* the last rejection was of one name, which may start a list */
};

/** The error handler of the probe's validator. `user` is the search. */
void br__xsd_search_on_rejection(void *user, BR_XML_FAULT *fault);

#endif
