/* The IDs of one document under an XSD, and the references to them. */
#ifndef BR_FORMAT_XML_XSD_IDS_H
#define BR_FORMAT_XML_XSD_IDS_H

#include "base/hash_table.h"
#include "format/xml/xml.h"

/** An element that the parser has opened. Its name lasts as long as the parser. */
struct br_xml_place {
    const xmlChar *name;
    struct br_position start;
};

/** Zero it to start. */
struct br_xsd_ids {
    struct br_buf names;        /* each with its terminator */
    struct br_hash_table known; /* the IDs, as offsets into `names` */
    struct br_buf waiting;      /* the references that came before their targets */
    struct br_findings findings;
    bool is_out_of_memory;
};

void br__xsd_ids_add(struct br_xsd_ids *ids, const struct br_xml_place *place, const char *name,
                     size_t length);
void br__xsd_ids_refer(struct br_xsd_ids *ids, const struct br_xml_place *place, const char *name,
                       size_t length);

/** The bytes that it holds. */
size_t br__xsd_ids_size(const struct br_xsd_ids *ids);

/** At the end of the document, adds the repeated IDs and the references without a target. */
void br__xsd_ids_finish(struct br_xsd_ids *ids, struct br_findings *findings);

void br__xsd_ids_release(struct br_xsd_ids *ids);

#endif
