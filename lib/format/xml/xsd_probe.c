#include "format/xml/xsd_probe.h"

#include <stdlib.h>

#define SPACES " \t\r\n"
#define XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"

/* An xs:ENTITY must be declared in a DTD, and the tree that is probed has none. */
static const struct {
    enum br_xsd_probe probe;
    const char *type, *replacement;
} replacements[] = {
    {BR_ID_PROBE, "ID", "ENTITY"},
    {BR_REFERENCE_PROBE, "IDREF", "ENTITY"},
    {BR_REFERENCE_PROBE, "IDREFS", "ENTITIES"},
    {BR_REFERENCE_PROBE, "ID", "NCName"}, /* A repeated ID must not be rejected here. */
};

/* Adds the qualified `name` of a type, or what replaces it. */
static void add_type(struct br_buf *out, enum br_xsd_probe probe, xmlNode *element, char *name) {
    char *colon = strchr(name, ':');
    const char *local = name;
    if (colon) {
        *colon = '\0';
        local = colon + 1;
        br__buf_printf(out, "%s:", name);
    }
    const xmlNs *space = xmlSearchNs(element->doc, element, colon ? BAD_CAST name : NULL);
    bool is_built_in = space && xmlStrEqual(space->href, BAD_CAST XSD_NAMESPACE);
    for (size_t i = 0; is_built_in && i < BR_COUNT(replacements); i++)
        if (replacements[i].probe == probe && strcmp(local, replacements[i].type) == 0)
            local = replacements[i].replacement;
    br__buf_add_text(out, local);
}

static bool replace_types(enum br_xsd_probe probe, xmlNode *element, const char *attribute) {
    if (!xmlHasProp(element, BAD_CAST attribute))
        return true;
    char *names = (char *)xmlGetProp(element, BAD_CAST attribute), *rest;
    if (!names)
        return false;
    struct br_buf out = {0};
    for (char *name = strtok_r(names, SPACES, &rest); name; name = strtok_r(NULL, SPACES, &rest)) {
        if (out.length)
            br__buf_add_char(&out, ' ');
        add_type(&out, probe, element, name);
    }
    bool is_set =
        xmlSetProp(element, BAD_CAST attribute, BAD_CAST br__buf_text(&out)) && !out.failed;
    br__buf_release(&out);
    xmlFree(names);
    return is_set;
}

/* A schema does not compile if it holds a value that its own type rejects. */
static void remove_values(xmlNode *element) {
    xmlUnsetProp(element, BAD_CAST "default");
    xmlUnsetProp(element, BAD_CAST "fixed");
    if (!xmlStrEqual(element->name, BAD_CAST "enumeration"))
        return;
    /* As a pattern, a name still matches itself. */
    xmlChar *value = xmlGetProp(element, BAD_CAST "value");
    if (value && xmlValidateNamesValue(value))
        xmlNodeSetName(element, BAD_CAST "pattern");
    xmlFree(value);
}

bool br__xsd_probe_rewrite(enum br_xsd_probe probe, xmlNode *element) {
    remove_values(element);
    return replace_types(probe, element, "type") && replace_types(probe, element, "base") &&
           replace_types(probe, element, "itemType") &&
           replace_types(probe, element, "memberTypes");
}

struct search {
    br_xsd_found_fn *found;
    void *user;
    int previous_code;
    bool is_out_of_memory;
};

static void report_words(struct search *search, const xmlError *fault, bool skips_first) {
    char *words = strdup(fault->str1), *rest;
    if (!words) {
        search->is_out_of_memory = true;
        return;
    }
    bool is_in_attribute = strstr(fault->message, "', attribute '");
    char *word = strtok_r(words, SPACES, &rest);
    if (word && skips_first)
        word = strtok_r(NULL, SPACES, &rest);
    for (; word; word = strtok_r(NULL, SPACES, &rest))
        search->found(fault->node, is_in_attribute, word, search->user);
    free(words);
}

static void on_rejection(void *user, BR_XML_FAULT *fault) {
    enum {
        ATOM = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1,
        LIST = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_2,
        UNION = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_3,
    };
    struct search *search = user;
    /* libxml2 rejects the first item of a list, and then the list as a whole. */
    bool is_rest_of_list = fault->code == LIST && search->previous_code == ATOM;
    search->previous_code = fault->code;
    if (fault->code == XML_ERR_NO_MEMORY || fault->code == XML_SCHEMAV_INTERNAL || !fault->message)
        search->is_out_of_memory = true;
    else if ((fault->code == ATOM || fault->code == UNION || is_rest_of_list) && fault->node &&
             fault->str1)
        report_words(search, fault, is_rest_of_list);
}

bool br__xsd_probe_run(xmlSchema *probe, xmlDoc *document, br_xsd_found_fn *found, void *user) {
    struct search search = {.found = found, .user = user};
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(probe);
    xmlSchemaSetValidStructuredErrors(validator, on_rejection, &search);
    bool has_run = validator && xmlSchemaValidateDoc(validator, document) >= 0;
    xmlSchemaFreeValidCtxt(validator);
    return has_run && !search.is_out_of_memory;
}
