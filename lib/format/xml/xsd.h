/* XML Schema 1.0, compiled once by libxml2 from local files. Nothing is ever fetched. */
#ifndef BR_FORMAT_XML_XSD_H
#define BR_FORMAT_XML_XSD_H

#include "base/uri_map.h"
#include "format/xml/xsd_probe.h"

struct br_xsd;

/**
 * Blocks. A missing import or include is an error, whose text names the file and line. You own
 * *out: br__xsd_free() it.
 */
struct br_error *br__xsd_load(const char *path, struct br_uri_maps maps, struct br_xsd **out);

/** Shared by threads, and valid as long as `xsd`. Only the XML reader understands it. */
const struct br_visitor *br__xsd_visitor(const struct br_xsd *xsd);

/** Every file that was loaded, from index 0; NULL past the last. */
const char *br__xsd_file(const struct br_xsd *xsd, size_t index);

/** Any thread. Accepts NULL. */
void br__xsd_free(struct br_xsd *xsd);

/** What the validator needs of a schema. */
struct br_xsd_rules {
    xmlSchema *compiled;
    struct br_xsd_probe probes[BR_MOST_PROBES];
    size_t probe_count;
};

/** NULL if `visitor` is not an XSD's. */
const struct br_xsd_rules *br__xsd_rules(const struct br_visitor *visitor);

#endif
