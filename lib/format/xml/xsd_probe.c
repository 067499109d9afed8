#include "format/xml/xsd_probe.h"

#include <libxml/xmlschemastypes.h>
#include <stdlib.h>

/* What libxml2 has rejected. */
enum {
    ATOM = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1,
    LIST = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_2,
    UNION = XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_3,
};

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
    return space && xmlStrEqual(space->href, BAD_CAST BR_XSD_NAMESPACE);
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

/* Whether it is xs:decimal, or one of the built-in types of whole numbers. */
static bool is_number_type(xmlNode *element, char *name) {
    const xmlSchemaType *type = NULL;
    if (is_built_in(element, name))
        type = xmlSchemaGetPredefinedType(BAD_CAST local_part(name), BAD_CAST BR_XSD_NAMESPACE);
    while (type && type->builtInType != XML_SCHEMAS_DECIMAL && type->baseType != type)
        type = type->baseType;
    return type && type->builtInType == XML_SCHEMAS_DECIMAL;
}

/* True if the union ends with this member. */
static bool cut_union(struct br_xsd_probe *probe, xmlNode *element, char *member) {
    const char *replacement = replacement_of(probe, element, member);
    if (!replacement) {
        probe->has_rivals |= !is_number_type(element, member);
        return false;
    }
    bool is_single = strcmp(replacement, "ENTITY") == 0;
    if (is_single && probe->is_second)
        return false;
    probe->needs_second |= is_single;
    remove_children(element, "simpleType");
    return true;
}

static bool replace_types(struct br_xsd_probe *probe, xmlNode *element, const char *attribute) {
    if (!xmlHasProp(element, BAD_CAST attribute))
        return true;
    char *names = (char *)xmlGetProp(element, BAD_CAST attribute), *rest;
    if (!names)
        return false;
    struct br_buf out = {0};
    for (char *name = strtok_r(names, BR_XML_SPACES, &rest); name;
         name = strtok_r(NULL, BR_XML_SPACES, &rest)) {
        if (out.length)
            br__buf_add_char(&out, ' ');
        const char *local = local_part(name), *replacement = replacement_of(probe, element, name);
        br__buf_add(&out, name, (size_t)(local - name));
        br__buf_add_text(&out, replacement ? replacement : local);
        if (is_named(element, "union") && cut_union(probe, element, name))
            break;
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
    bool fits = remove_values(probe, element) && replace_types(probe, element, "type") &&
                replace_types(probe, element, "base") &&
                replace_types(probe, element, "itemType") &&
                replace_types(probe, element, "memberTypes");
    probe->has_rivals |= is_named(element, "union") && xmlFirstElementChild(element);
    return fits;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, BR_XML_SPACES);
}

static const char *next_word(const char *word) {
    return skip_spaces(word + strcspn(word, BR_XML_SPACES));
}

static void report_names(struct br_xsd_search *search, const char *word) {
    for (; *word; word = next_word(word))
        search->found(search, word, strcspn(word, BR_XML_SPACES));
}

static bool is_one_name(const char *value) {
    return xmlValidateNCName(BAD_CAST value, true) == 0;
}

static bool starts_with_name(struct br_xsd_search *search, const char *word) {
    char *copy = strndup(word, strcspn(word, BR_XML_SPACES));
    search->is_out_of_memory |= !copy;
    bool is_name = copy && is_one_name(copy);
    free(copy);
    return is_name;
}

static bool are_names(struct br_xsd_search *search, const char *word) {
    while (*word && starts_with_name(search, word))
        word = next_word(word);
    return !*word;
}

/* libxml2 rejects one item of a list, looks at no more, and rejects the list as a whole. */
static void report_rest_of_list(struct br_xsd_search *search, const char *word) {
    if (search->last_code == ATOM && search->was_one_name)
        report_names(search, next_word(word));
    if (search->last_code != UNION || search->probe->has_rivals)
        return;
    for (bool is_reported = search->was_one_name; *word; word = next_word(word)) {
        if (!starts_with_name(search, word))
            continue;
        if (!is_reported)
            search->found(search, word, strcspn(word, BR_XML_SPACES));
        is_reported = false;
    }
}

void br__xsd_search_on_rejection(void *user, BR_XML_FAULT *fault) {
    struct br_xsd_search *search = user;
    const struct br_xsd_probe *probe = search->probe;
    if (fault->code == XML_ERR_NO_MEMORY || fault->code == XML_SCHEMAV_INTERNAL || !fault->message)
        search->is_out_of_memory = true;
    const char *value = skip_spaces(fault->str1 ? fault->str1 : "");
    bool is_one = (fault->code == ATOM || fault->code == UNION) && is_one_name(value);
    if (is_one && !probe->is_second)
        report_names(search, value);
    if (fault->code == LIST && !probe->is_second)
        report_rest_of_list(search, value);
    if (fault->code == UNION && !is_one && !probe->needs_second && are_names(search, value))
        report_names(search, value);
    search->last_code = fault->code;
    search->was_one_name = is_one;
}
