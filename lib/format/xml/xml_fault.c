/* libxml2's errors: catching them, and putting them in plain words. */
#include <ctype.h>
#include <libxml/globals.h>

#include "format/xml/xml.h"

static void say_nothing(void *user, const char *format, ...) {
    (void)user, (void)format;
}

struct br_xml_trap br__xml_trap_set(xmlStructuredErrorFunc handler, void *user) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    struct br_xml_trap trap = {xmlStructuredError, xmlGenericError, xmlStructuredErrorContext,
                               xmlGenericErrorContext};
    xmlSetStructuredErrorFunc(user, handler);
    xmlSetGenericErrorFunc(NULL, say_nothing);
    return trap;
}

void br__xml_trap_lift(const struct br_xml_trap *trap) {
    xmlSetStructuredErrorFunc(trap->structured_user, trap->structured);
    xmlSetGenericErrorFunc(trap->generic_user, trap->generic);
}

#define BARE_AMPERSAND "'&' starts no entity here; write &amp;"

/* The first that fits wins. libxml2's other messages are clear as they are. */
static const struct {
    int fault; /* 0 for any */
    enum br_code code;
    const char *part; /* of the message */
    const char *words;
} causes[] = {
    {0, BR_ENCODING, "not proper UTF-8", "these bytes are not UTF-8" BR_XML_ENCODING_ADVICE},
    {XML_ERR_INVALID_ENCODING, BR_ENCODING, "Invalid bytes",
     "these bytes are not UTF-8" BR_XML_ENCODING_ADVICE},
    {XML_ERR_INVALID_ENCODING, BR_ENCODING, "", NULL},
    {XML_ERR_UNSUPPORTED_ENCODING, BR_ENCODING, "", NULL},
    {XML_ERR_ENTITY_LOOP, BR_TOO_LARGE, "", "entities expand without end, or beyond the limit"},
    {0, BR_TOO_LARGE, "amplification", "entities expand without end, or beyond the limit"},
    {XML_ERR_NAME_TOO_LONG, BR_TOO_LARGE, "", "a name is longer than the limit of 50,000 bytes"},
    {0, BR_TOO_LARGE, "Huge input lookup", "markup is longer than the limit of 10 MB"},
    {0, BR_TOO_LARGE, "length too long", "an attribute is longer than the limit of 10 MB"},
    {0, BR_TOO_LARGE, "too big found",
     "a comment, instruction or CDATA is longer than the limit of 10 MB"},
#if LIBXML_VERSION >= 21300
    {XML_ERR_RESOURCE_LIMIT, BR_TOO_LARGE, "Buffer size",
     "markup is longer than the limit of 10 MB"},
    {XML_ERR_RESOURCE_LIMIT, BR_TOO_LARGE, "", NULL},
#endif
    {XML_ERR_NAME_REQUIRED, BR_SYNTAX, "EntityRef", BARE_AMPERSAND},
    {XML_ERR_ENTITYREF_SEMICOL_MISSING, BR_SYNTAX, "", BARE_AMPERSAND},
    {XML_ERR_NAME_REQUIRED, BR_SYNTAX, "StartTag", "'<' starts no tag here; write &lt;"},
    {XML_ERR_ATTRIBUTE_NOT_STARTED, BR_SYNTAX, "", "an attribute's value needs quotes"},
    {XML_ERR_ATTRIBUTE_NOT_FINISHED, BR_SYNTAX, "", "an attribute's quote is never closed"},
    {XML_ERR_INTERNAL_ERROR, BR_SYNTAX, "InternalSubset", "expected a declaration in the DOCTYPE"},
    {XML_ERR_LT_IN_ATTRIBUTE, BR_SYNTAX, "", "'<' in an attribute; close its quote, or write &lt;"},
    {XML_ERR_DOCUMENT_EMPTY, BR_SYNTAX, "", "expected '<' to start the root element"},
    {XML_ERR_DOCUMENT_END, BR_SYNTAX, "", "more follows the end of the root element"},
    {XML_ERR_RESERVED_XML_NAME, BR_SYNTAX, "declaration", "nothing may come before <?xml ...?>"},
    {XML_ERR_INVALID_CHAR, BR_SYNTAX, "", "this character is not allowed in XML"},
};

/* In the style of our own messages, and without the name of the function that raised it. */
static struct br_error *own_words(enum br_code code, const char *message) {
    const char *colon = strstr(message, ": ");
    if (colon && (strncmp(message, "xmlParse", 8) == 0 || strncmp(message, "Parse", 5) == 0))
        message = colon + 2;
    size_t length = strlen(message);
    while (length && strchr(" .\n", message[length - 1]))
        length--;
    bool is_word = length > 1 && islower((unsigned char)message[1]);
    int first = is_word ? tolower((unsigned char)*message) : *message;
    return length ? br_error_new(code, "%c%.*s", first, (int)BR_MIN(length - 1, 1000), message + 1)
                  : br_error_new(code, "not valid XML");
}

struct br_error *br__xml_explain(const xmlError *fault) {
    const char *message = fault->message ? fault->message : "";
    if (fault->domain == XML_FROM_SCHEMASP || fault->domain == XML_FROM_SCHEMASV)
        return own_words(BR_SCHEMA, message);
    if (fault->code == XML_ERR_TAG_NAME_MISMATCH && fault->str1 && fault->str2)
        return br_error_new(BR_SYNTAX, "</%.64s> does not close <%.64s>, which opened on line %d",
                            fault->str2, fault->str1, fault->int1);
    if (fault->code == XML_ERR_TAG_NOT_FINISHED && fault->str1)
        return br_error_new(BR_SYNTAX, "file ends inside <%.64s>, which opened on line %d",
                            fault->str1, fault->int1);
    for (size_t i = 0; i < BR_COUNT(causes); i++)
        if ((!causes[i].fault || causes[i].fault == fault->code) && strstr(message, causes[i].part))
            return causes[i].words ? br_error_new(causes[i].code, "%s", causes[i].words)
                                   : own_words(causes[i].code, message);
    return fault->code == XML_ERR_NO_MEMORY ? br_error_no_memory() : own_words(BR_SYNTAX, message);
}
