/*
 * The XML reader: libxml2's SAX parser pulls from the window and builds nothing. Each external
 * entity is declared as an empty internal one, and there is no handler for an external DTD, so the
 * parser is left with nothing that it could load.
 */
#include "format/xml/xml.h"

#include <libxml/SAX2.h>
#include <libxml/entities.h>
#include <libxml/parserInternals.h>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "format/format.h"

struct pass {
    struct br_reading *reading;
    xmlParserCtxt *parser;
    struct br_xsd_check *check; /* NULL without a schema */
    struct br_error *failure;   /* the first; what follows from it is not worth telling */
    bool cannot_convert;        /* some bytes that the parser has yet to reach */
    unsigned depth;
    uint64_t expanded; /* bytes that entities have stood for */
};

/* Callbacks get the parser or, inside an entity, one that it made and that shares `_private`. */
static struct pass *pass_of(void *parser) {
    return ((xmlParserCtxt *)parser)->_private;
}

/* Gives the input of the file itself, even while the parser is inside an entity. */
static const xmlParserInput *file_input(const struct pass *pass) {
    return pass->parser && pass->parser->inputNr ? pass->parser->inputTab[0] : NULL;
}

static struct br_position position_of(const xmlParserInput *input) {
    return (struct br_position){.line = (unsigned)input->line, .column = (unsigned)input->col};
}

/* NULL is no failure. */
static void fail(struct pass *pass, struct br_error *failure) {
    const xmlParserInput *input = file_input(pass);
    if (pass->failure || !failure)
        br_error_free(failure);
    else if (input && !failure->line)
        pass->failure = br__error_at(failure, (unsigned)input->line, (unsigned)input->col);
    else
        pass->failure = failure;
}

static void stop(void *parser, struct br_error *failure) {
    fail(pass_of(parser), failure);
    if (pass_of(parser)->failure)
        xmlStopParser(parser);
}

static struct br_error *refuse_unread(const char *entity) {
    return br_error_new(BR_UNSUPPORTED,
                        "entity '%.64s' is defined outside the file, so the schema cannot check it",
                        entity);
}

/* The parser takes bytes that cannot be converted for the end, so its message would mislead. */
static bool fail_if_unconverted(struct pass *pass) {
    const xmlParserInput *input = file_input(pass);
    if (!input || !(pass->cannot_convert || (input->cur >= input->end && input->buf &&
                                             input->buf->raw && xmlBufUse(input->buf->raw))))
        return false;
    struct br_position at = br__position_after(position_of(input), (const char *)input->cur,
                                               (size_t)BR_MAX(input->end - input->cur, 0));
    fail(pass,
         br__error_at(
             br_error_new(BR_ENCODING,
                          "these bytes are not of the declared encoding" BR_XML_ENCODING_ADVICE),
             at.line, at.column));
    return true;
}

static bool is_of_conversion(const struct pass *pass, const xmlError *fault) {
    const xmlParserInput *input = file_input(pass);
    if (fault->code == XML_ERR_INVALID_ENCODING)
        return input && input->buf && input->buf->encoder;
    return fault->code == XML_I18N_CONV_FAILED || fault->code == XML_IO_ENCODER;
}

/* Stopping the parser from here would free text that it still uses, so its input ends instead. */
static void on_fault(void *user, BR_XML_FAULT *fault) {
    struct pass *pass = user;
    if (pass->failure)
        return;
    if (is_of_conversion(pass, fault)) {
        pass->cannot_convert = true;
    } else if (fault->code == XML_WAR_UNDECLARED_ENTITY) { /* an external DTD may declare it */
        if (pass->check && fault->str1 && !pass->parser->inSubset)
            fail(pass, refuse_unread(fault->str1));
    } else if (fault->level >= XML_ERR_ERROR && fault->code != XML_WAR_NS_URI &&
               !fail_if_unconverted(pass)) {
        fail(pass, br__xml_explain(fault));
    }
}

/* The parser keeps every name that it has met, and in old versions its table stops growing. */
static void check_name_count(struct pass *pass) {
    enum { MOST_NAMES = 250000 };
    if (pass->parser && xmlDictSize(pass->parser->dict) > MOST_NAMES)
        fail(pass, br_error_new(BR_TOO_LARGE,
                                "there are more different names than the limit of 250,000"));
}

/* libxml2 misreads a declaration that comes in pieces, so it always gets all that it asks for. */
static int on_read(void *user, char *into, int room) {
    struct pass *pass = user;
    struct br_window *window = &pass->reading->window;
    check_name_count(pass);
    if (pass->failure || (pass->failure = br__window_fill(window, (size_t)room)))
        return 0;
    size_t count = BR_MIN(window->length, (size_t)room);
    memcpy(into, window->text, count);
    br__window_drop(window, count);
    return (int)count;
}

static void on_entity_declared(void *parser, const xmlChar *name, int type,
                               const xmlChar *public_id, const xmlChar *system_id,
                               xmlChar *content) {
    xmlChar nothing[1] = "";
    if (type == XML_EXTERNAL_GENERAL_PARSED_ENTITY || type == XML_EXTERNAL_PARAMETER_ENTITY) {
        type = type == XML_EXTERNAL_PARAMETER_ENTITY ? XML_INTERNAL_PARAMETER_ENTITY
                                                     : XML_INTERNAL_GENERAL_ENTITY;
        content = nothing;
    }
    xmlSAX2EntityDecl(parser, name, type, public_id, system_id, content);
}

/* libxml2 catches entities that nest into a bomb, but not one long one that is used very often. */
static xmlEntity *weigh(void *parser, xmlEntity *entity) {
    struct pass *pass = pass_of(parser);
    size_t limit = br__reading_document_limit(pass->reading);
    pass->expanded += entity ? (unsigned)entity->length : 0;
    if (pass->expanded > limit)
        fail(pass, br__reading_limit_error("what the entities expand to", limit));
    if (!pass->failure)
        pass->failure = br_worker_check(pass->reading->worker);
    stop(parser, NULL);
    return pass->failure ? NULL : entity;
}

static xmlEntity *on_entity(void *parser, const xmlChar *name) {
    struct pass *pass = pass_of(parser);
    xmlEntity *entity = xmlGetDocEntity(pass->parser->myDoc, name);
    if (entity && entity->SystemID && pass->check && !pass->parser->inSubset)
        fail(pass, refuse_unread((const char *)name));
    return weigh(parser, entity);
}

static xmlEntity *on_parameter_entity(void *parser, const xmlChar *name) {
    return weigh(parser, xmlSAX2GetParameterEntity(parser, name));
}

/* The parser stands at the end of a start tag, which it still holds. */
static struct br_position tag_start(const struct pass *pass) {
    const xmlParserInput *input = file_input(pass);
    if (!input)
        return (struct br_position){0};
    const char *base = (const char *)input->base, *end = (const char *)input->cur;
    struct br_position at = position_of(input);
    bool is_in_entity = pass->parser->depth || pass->parser->inputNr > 1;
    const char *tag = is_in_entity ? NULL : memrchr(base, '<', (size_t)(end - base));
    if (!tag)
        return at;
    uint64_t lines = 0, characters = 0;
    for (const char *p = tag; p < end; p++) {
        lines += *p == '\n';
        characters += !br__utf8_continues(*p);
    }
    at.line -= lines;
    if (lines)
        at.column = br__position_after(BR_POSITION_START, base, (size_t)(tag - base)).column;
    else
        at.column = at.column > characters ? at.column - characters : 1;
    return at;
}

struct br_xml_value br__xml_attribute(const struct br_xml_element *element, const char *uri,
                                      const char *name) {
    for (size_t i = 0; i < (size_t)element->attribute_count; i++) {
        /* SAX gives the name, prefix, namespace, and the start and end of the value. */
        const char *const *parts = (const char *const *)element->attributes + 5 * i;
        if (!parts[2] || strcmp(parts[0], name) != 0 || strcmp(parts[2], uri) != 0)
            continue;
        struct br_xml_value value = {parts[3], parts[4]};
        while (value.start < value.end && *value.start == ' ')
            value.start++;
        while (value.start < value.end && value.end[-1] == ' ')
            value.end--;
        return value;
    }
    return (struct br_xml_value){0};
}

static void on_open(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                    int namespace_count, const xmlChar **namespaces, int attribute_count,
                    int defaulted_count, const xmlChar **attributes) {
    struct pass *pass = pass_of(parser);
    if (++pass->depth > BR_XML_MAX_DEPTH) {
        struct br_position at = tag_start(pass);
        stop(parser, br__error_at(br__reading_depth_error(BR_XML_MAX_DEPTH), at.line, at.column));
    } else if (pass->check && !pass->failure) {
        const struct br_xml_element element = {
            name,       prefix,    uri, namespace_count, attribute_count, defaulted_count,
            namespaces, attributes};
        fail(pass, br__xsd_check_open(pass->check, &element, tag_start(pass)));
    }
}

static void on_close(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    struct pass *pass = pass_of(parser);
    pass->depth--;
    if (pass->check && !pass->failure)
        fail(pass,
             br__xsd_check_close(pass->check, &(struct br_xml_element){name, prefix, .uri = uri}));
}

static void on_text(void *parser, const xmlChar *text, int length) {
    struct pass *pass = pass_of(parser);
    if (!pass->failure)
        fail(pass, br__xsd_check_text(pass->check, text, (size_t)length));
}

/* libxml2 takes a zero byte, or one that it cannot convert, for the end of the file. */
static void check_nothing_is_left(struct pass *pass) {
    const xmlParserInput *input = file_input(pass);
    const struct br_window *window = &pass->reading->window;
    if (pass->failure || !input || fail_if_unconverted(pass))
        return;
    if (input->cur < input->end || window->length || !window->ended)
        fail(pass, br_error_new(BR_SYNTAX, "more follows the end of the root element"));
    else if (!pass->parser->wellFormed)
        fail(pass, br_error_new(BR_SYNTAX, "not well-formed"));
}

static void parse(struct pass *pass) {
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startDocument = xmlSAX2StartDocument,
                              .internalSubset = xmlSAX2InternalSubset,
                              .entityDecl = on_entity_declared,
                              .unparsedEntityDecl = xmlSAX2UnparsedEntityDecl,
                              .getEntity = on_entity,
                              .getParameterEntity = on_parameter_entity,
                              .startElementNs = on_open,
                              .endElementNs = on_close};
    if (pass->check)
        handlers.characters = handlers.ignorableWhitespace = handlers.cdataBlock = on_text;
    pass->parser =
        xmlCreateIOParserCtxt(&handlers, NULL, on_read, NULL, pass, XML_CHAR_ENCODING_NONE);
    if (!pass->parser) {
        fail(pass, br_error_no_memory());
        return;
    }
    pass->parser->_private = pass;
    xmlCtxtUseOptions(pass->parser, XML_PARSE_NOENT | XML_PARSE_NONET);
    xmlParseDocument(pass->parser);
    check_nothing_is_left(pass);
    xmlFreeDoc(pass->parser->myDoc);
    xmlFreeParserCtxt(pass->parser);
    pass->parser = NULL;
}

static struct br_error *read_xml(struct br_reading *reading) {
    if (!reading->window.length)
        return br__error_at(br_error_new(BR_SYNTAX, "file is empty"), 1, 1);
    struct pass pass = {.reading = reading};
    struct br_xml_trap trap = br__xml_trap_set(on_fault, &pass);
    struct br_error *err = reading->visitor ? br__xsd_check_new(reading, &pass.check) : NULL;
    if (err)
        fail(&pass, err);
    else
        parse(&pass);
    br__xsd_check_free(pass.check);
    br__xml_trap_lift(&trap);
    return pass.failure;
}

static const struct br_dialect dialects[] = {
    {".atom", "application/atom+xml"},
    {".gpx", "application/gpx+xml"},
    {".kml", "application/vnd.google-earth.kml+xml"},
    {".rdf", "application/rdf+xml"},
    {".rss", "application/rss+xml"},
    {".svg", "image/svg+xml"},
    {".wsdl", "application/wsdl+xml"},
    {".xliff", "application/xliff+xml"},
    {".xlf", "application/xliff+xml"},
    {".xsd", "application/xml"},
    {".xsl", "application/xslt+xml"},
    {".xslt", "application/xslt+xml"},
    {0},
};

const struct br_format br__xml_format = {
    .name = "xml",
    .extensions = {".xml"},
    .dialects = dialects,
    .media_types = {"application/xml", "text/xml", "+xml"},
    .read = read_xml,
    .takes_xsd = true,
};
