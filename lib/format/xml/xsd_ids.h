/* The IDs of one document under an XSD, and the references to them. */
#ifndef BR_FORMAT_XML_XSD_IDS_H
#define BR_FORMAT_XML_XSD_IDS_H

#include <libxml/xmlschemas.h>

#include "base/hash_table.h"
#include "format/xml/xml.h"
#include "format/xml/xsd.h"

/** Set `reading` and `rules`, and zero the rest. After an error it can only be released. */
struct br_xsd_ids {
    struct br_reading *reading;
    const struct br_xsd_rules *rules;
    xmlDoc *document;
    struct br_hash_table text_ids; /* those in the text of elements, as offsets into `id_texts` */
    struct br_buf id_texts;
    xmlNode *open;
    struct br_arena positions;
    size_t weight; /* bytes of the tree */
};

struct br_error *br__xsd_ids_open(struct br_xsd_ids *ids, const struct br_xml_element *element,
                                  struct br_position start);

/** `text` is what stands before the end tag. */
struct br_error *br__xsd_ids_close(struct br_xsd_ids *ids, const char *text, size_t length);

/** Once, for a whole document that is otherwise valid. Violations go into the findings. */
struct br_error *br__xsd_ids_check(struct br_xsd_ids *ids);

void br__xsd_ids_release(struct br_xsd_ids *ids);

#endif
