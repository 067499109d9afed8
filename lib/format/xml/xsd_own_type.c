#include "format/xml/xsd_own_type.h"

#include "base/ascii.h"

struct prefix {
    const char *name; /* it lasts as long as the parser */
    unsigned depth;
    bool is_of_xsd;
};

static void update_prefixes(struct br_buf *prefixes, const struct br_xml_element *element,
                            unsigned depth) {
    const struct prefix *all = (const void *)prefixes->data;
    while (prefixes->length && all[prefixes->length / sizeof *all - 1].depth >= depth)
        prefixes->length -= sizeof *all;
    for (size_t i = 0; i < (size_t)element->namespace_count; i++) {
        const xmlChar *name = element->namespaces[2 * i], *uri = element->namespaces[2 * i + 1];
        struct prefix prefix = {name ? (const char *)name : "", depth,
                                xmlStrEqual(uri, BAD_CAST BR_XSD_NAMESPACE)};
        br__buf_add(prefixes, &prefix, sizeof prefix);
    }
}

static bool is_prefix_of_xsd(const struct br_buf *prefixes, const char *name, const char *end) {
    const struct prefix *all = (const void *)prefixes->data;
    for (size_t i = prefixes->length / sizeof *all; i--;)
        if (br__ascii_equals(name, end, all[i].name))
            return all[i].is_of_xsd;
    return false;
}

static enum br_xsd_own_type type_named(const struct br_buf *prefixes, struct br_xml_value name) {
    const char *colon = memchr(name.start, ':', (size_t)(name.end - name.start));
    const char *local = colon ? colon + 1 : name.start;
    bool is_id = br__ascii_equals(local, name.end, "ID");
    bool refers =
        br__ascii_equals(local, name.end, "IDREF") || br__ascii_equals(local, name.end, "IDREFS");
    if (!(is_id || refers) || !is_prefix_of_xsd(prefixes, name.start, colon ? colon : name.start))
        return BR_OWN_OTHER;
    return is_id ? BR_OWN_ID : BR_OWN_REFERENCES;
}

enum br_xsd_own_type br__xsd_own_type(struct br_buf *prefixes, const struct br_xml_element *element,
                                      unsigned depth) {
    update_prefixes(prefixes, element, depth);
    struct br_xml_value name = br__xml_attribute(element, BR_XSD_NAMESPACE "-instance", "type");
    return name.start ? type_named(prefixes, name) : BR_OWN_OTHER;
}
