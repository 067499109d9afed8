#include "format/xml/xsd_probe.h"

#include <stdlib.h>

#define SPACES " \t\r\n"
#define XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"

/* An xs:ENTITY must be declared in a DTD, and a validator that streams sees none. */
static const struct {
    enum br_xsd_probe_kind kind;
    const char *type, *replacement;
} replacements[] = {
    {BR_ID_PROBE, "ID", "ENTITY"},
    {BR_REFERENCE_PROBE, "IDREF", "ENTITY"},
    {BR_REFERENCE_PROBE, "IDREFS", "ENTITIES"},
};

static const char *local_part(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

/* `name` is the qualified name of a type. It is changed, and put back. */
static bool is_built_in(xmlNode *element, char *name) {
    char *colon = strchr(name, ':');
    if (colon)
        *colon = '\0';
    const xmlNs *space = xmlSearchNs(element->doc, element, colon ? BAD_CAST name : NULL);
    if (colon)
        *colon = ':';
    return space && xmlStrEqual(space->href, BAD_CAST XSD_NAMESPACE);
}

/* The local name that replaces the type's, or NULL. */
static const char *replacement_of(const struct br_xsd_probe *probe, xmlNode *element, char *name) {
    for (size_t i = 0; i < BR_COUNT(replacements); i++)
        if (replacements[i].kind == probe->kind &&
            strcmp(local_part(name), replacements[i].type) == 0)
            return is_built_in(element, name) ? replacements[i].replacement : NULL;
    return NULL;
}

static bool is_named(const xmlNode *node, const char *name) {
    return node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, BAD_CAST name);
}

static void remove_children(xmlNode *element, const char *name) {
    for (xmlNode *child = element->children, *next; child; child = next) {
        next = child->next;
        if (is_named(child, name)) {
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        }
    }
}

/* Sets the attribute, and releases `value`. */
static bool set_attribute(xmlNode *element, const char *attribute, struct br_buf *value) {
    bool is_set =
        xmlSetProp(element, BAD_CAST attribute, BAD_CAST br__buf_text(value)) && !value->failed;
    br__buf_release(value);
    return is_set;
}

/* A union is cut after the type that is sought, or a later member would accept the name. */
static bool replace_types(struct br_xsd_probe *probe, xmlNode *element, const char *attribute) {
    if (!xmlHasProp(element, BAD_CAST attribute))
        return true;
    char *names = (char *)xmlGetProp(element, BAD_CAST attribute), *rest;
    if (!names)
        return false;
    struct br_buf out = {0};
    for (char *name = strtok_r(names, SPACES, &rest); name; name = strtok_r(NULL, SPACES, &rest)) {
        if (out.length)
            br__buf_add_char(&out, ' ');
        const char *local = local_part(name), *replacement = replacement_of(probe, element, name);
        br__buf_add(&out, name, (size_t)(local - name));
        br__buf_add_text(&out, replacement ? replacement : local);
        if (replacement && strcmp(replacement, "ENTITY") == 0 && is_named(element, "union")) {
            remove_children(element, "simpleType");
            probe->has_cut_unions = true;
            break;
        }
    }
    xmlFree(names);
    return set_attribute(element, attribute, &out);
}

static bool turn_into_pattern(xmlNode *enumeration) {
    char *value = (char *)xmlGetProp(enumeration, BAD_CAST "value");
    if (!value)
        return false;
    struct br_buf pattern = {0};
    for (const char *p = value; *p; p++) {
        if (strchr("\\|.?*+(){}[]^", *p))
            br__buf_add_char(&pattern, '\\');
        br__buf_add_char(&pattern, *p);
    }
    xmlFree(value);
    xmlNodeSetName(enumeration, BAD_CAST "pattern");
    return set_attribute(enumeration, "value", &pattern) && is_named(enumeration, "pattern");
}

static bool may_restrict_sought_type(const struct br_xsd_probe *probe, xmlNode *restriction) {
    char *base = (char *)xmlGetProp(restriction, BAD_CAST "base");
    bool may = !base || !is_built_in(restriction, base) || replacement_of(probe, restriction, base);
    xmlFree(base);
    return may;
}

/* A schema does not compile if it holds a value that its own type rejects. */
static bool remove_values(const struct br_xsd_probe *probe, xmlNode *element) {
    xmlUnsetProp(element, BAD_CAST "default");
    xmlUnsetProp(element, BAD_CAST "fixed");
    if (!is_named(element, "enumeration") || !xmlHasProp(element, BAD_CAST "value") ||
        !may_restrict_sought_type(probe, element->parent))
        return true;
    return turn_into_pattern(element);
}

bool br__xsd_probe_rewrite(struct br_xsd_probe *probe, xmlNode *element) {
    /* These take time and memory, and the schema itself checks them. */
    static const char *const constraints[] = {"unique", "key", "keyref"};
    for (size_t i = 0; is_named(element, "element") && i < BR_COUNT(constraints); i++)
        remove_children(element, constraints[i]);
    return remove_values(probe, element) && replace_types(probe, element, "type") &&
           replace_types(probe, element, "base") && replace_types(probe, element, "itemType") &&
           replace_types(probe, element, "memberTypes");
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, SPACES);
}

static const char *next_word(const char *word) {
    return skip_spaces(word + strcspn(word, SPACES));
}

static void report_names(struct br_xsd_search *search, const char *word) {
    for (; *word; word = next_word(word))
        search->found(search, word, strcspn(word, SPACES));
}

static bool is_one_name(const char *value) {
    return xmlValidateNCName(BAD_CAST value, true) == 0;
}

static bool are_names(struct br_xsd_search *search, const char *word) {
    bool are_all = true;
    for (; are_all && *word; word = next_word(word)) {
        char *copy = strndup(word, strcspn(word, SPACES));
        search->is_out_of_memory |= !copy;
        are_all = copy && is_one_name(copy);
        free(copy);
    }
    return are_all;
}

void br__xsd_search_on_rejection(void *user, BR_XML_FAULT *fault) {
    enum {
        ATOM = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1,
        LIST = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_2,
        UNION = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_3,
    };
    struct br_xsd_search *search = user;
    bool follows_atom = search->follows_atom;
    search->follows_atom = false;
    if (fault->code == XML_ERR_NO_MEMORY || fault->code == XML_SCHEMAV_INTERNAL || !fault->message)
        search->is_out_of_memory = true;
    if (!fault->str1)
        return;
    const char *value = skip_spaces(fault->str1);
    if ((fault->code == ATOM || fault->code == UNION) && is_one_name(value)) {
        search->follows_atom = fault->code == ATOM;
        report_names(search, value);
    } else if (fault->code == LIST && follows_atom) {
        /* libxml2 rejects the first item of a list, and then the list as a whole. */
        report_names(search, next_word(value));
    } else if (fault->code == UNION && !search->probe->has_cut_unions && are_names(search, value)) {
        report_names(search, value);
    }
}
