/*
 * libxml2 does not tell which type a value has. To learn which values are IDs, or references to
 * them, the schema is compiled again with that type replaced by one that accepts nothing. In a
 * document that is valid, the names that such a probe rejects are the ones that have the type.
 *
 * A union is cut after the type, or a later member would accept the name. But a cut after a type of
 * single names also rejects several words, whichever member they belong to. So those are left to a
 * second probe, which makes no such cuts.
 */
#ifndef BR_FORMAT_XML_XSD_PROBE_H
#define BR_FORMAT_XML_XSD_PROBE_H

#include <libxml/xmlschemas.h>

#include "format/xml/xml.h"

enum br_xsd_probe_kind { BR_ID_PROBE, BR_REFERENCE_PROBE };
enum { BR_MOST_PROBES = 4 };

struct br_xsd_probe {
    enum br_xsd_probe_kind kind;
    bool is_second;
    xmlSchema *compiled;
    bool needs_second;
    bool has_rivals; /**< In some union, another type may come first for a name. */
};

/** Changes one element of a schema file, after its end tag. False when out of memory. */
bool br__xsd_probe_rewrite(struct br_xsd_probe *probe, xmlNode *element);

/** One probe's pass over one document. Set the first two members, and zero the rest. */
struct br_xsd_search {
    const struct br_xsd_probe *probe;
    void (*found)(struct br_xsd_search *search, const char *name, size_t length);
    bool is_out_of_memory;
    int last_code; /* of the last rejection, which may have been of an item in a list */
    bool was_one_name;
};

/** The error handler of the probe's validator. `user` is the search. */
void br__xsd_search_on_rejection(void *user, BR_XML_FAULT *fault);

#endif
