#include "format/xlsx/part.h"

#include "base/error.h"
#include "base/text.h"

/* libxml2 holds a tag whole, and compares each of its attributes with all the others. */
#define TAG_LIMIT BR_MIB

void br__part_fail(struct br_part *part, struct br_error *error) {
    part->error = br__error_first(part->error, error);
}

struct br_attribute br__attribute_named(struct br_attributes attributes, const char *name) {
    for (int i = 0; i < attributes.count; i++) {
        struct br_attribute attribute = br__attribute_at(attributes, i);
        if (!attribute.uri && strcmp(attribute.name, name) == 0)
            return attribute;
    }
    return (struct br_attribute){.name = name, .text = ""};
}

/* Takes `fault`. Its position in the XML would mean nothing to someone who has the workbook. */
static void refuse(struct br_part *part, struct br_error *fault) {
    if (fault->code == BR_SYNTAX || fault->code == BR_ENCODING)
        br__part_fail(part, br_error_new(BR_SYNTAX, "the workbook is corrupt: in '%s', %s",
                                         part->path, fault->message));
    else
        br__part_fail(part, br_error_ref(fault));
    br_error_free(fault);
}

static void on_fault(void *user, BR_XML_FAULT *fault) {
    struct br_part *part = user;
    if (!part->error && fault->level >= XML_ERR_ERROR && fault->code != XML_WAR_NS_URI)
        refuse(part, br__xml_explain(fault));
}

/* The standard allows none, and without one there are no entities to expand or to load. */
static void on_doctype(void *user, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    struct br_part *part = user;
    refuse(part, br_error_new(BR_SYNTAX, "there is a DOCTYPE"));
    xmlStopParser(part->parser);
}

/* libxml2 keeps one copy of each URI, so most are known by their address. */
static bool is_own_namespace(struct br_part *part, const xmlChar *uri) {
    if (BR_LIKELY(uri == part->known_uri))
        return uri;
    const char *const *known = part->kind->namespaces;
    if (!xmlStrEqual(uri, (const xmlChar *)known[0]) &&
        !xmlStrEqual(uri, (const xmlChar *)known[1]))
        return false;
    part->known_uri = uri;
    return true;
}

BR_COLD static void check_root(struct br_part *part, const char *name, const xmlChar *uri) {
    if (!is_own_namespace(part, uri) || strcmp(name, part->kind->root) != 0)
        br__part_fail(part, br_error_new(BR_SYNTAX, "is no Excel workbook: '%s' holds no <%s>",
                                         part->path, part->kind->root));
}

static void on_open(void *user, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                    int namespace_count, const xmlChar **namespaces, int attribute_count,
                    int defaulted_count, const xmlChar **attributes) {
    (void)prefix, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    struct br_part *part = user;
    if (++part->depth > BR_XML_MAX_DEPTH && !part->error)
        part->error = br__reading_depth_error(BR_XML_MAX_DEPTH);
    if (part->skipped_depth || part->error)
        return;
    if (part->depth == 1)
        check_root(part, (const char *)name, uri);
    else if (!is_own_namespace(part, uri) ||
             !part->kind->open(part, (const char *)name,
                               (struct br_attributes){attributes, attribute_count}))
        part->skipped_depth = part->depth;
}

static void on_close(void *user, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    (void)prefix, (void)uri;
    struct br_part *part = user;
    if (part->skipped_depth == part->depth)
        part->skipped_depth = 0;
    else if (!part->skipped_depth && !part->error && part->depth > 1 && part->kind->close)
        part->kind->close(part, (const char *)name);
    part->depth--;
}

static void on_text(void *user, const xmlChar *text, int length) {
    struct br_part *part = user;
    if (part->text && !part->skipped_depth)
        br__buf_add(part->text, text, (size_t)length);
}

static struct br_error *start_parser(struct br_part *part) {
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .internalSubset = on_doctype,
                              .startElementNs = on_open,
                              .endElementNs = on_close,
                              .characters = on_text,
                              .ignorableWhitespace = on_text,
                              .cdataBlock = on_text};
    struct br_xml_trap trap = br__xml_trap_set(on_fault, part);
    part->parser = xmlCreatePushParserCtxt(&handlers, part, NULL, 0, NULL);
    if (part->parser)
        xmlCtxtUseOptions(part->parser, XML_PARSE_NOENT | XML_PARSE_NONET);
    br__xml_trap_lift(&trap);
    return part->parser ? NULL : br_error_no_memory();
}

void br__part_start(struct br_part *part, const struct br_part_kind *kind, const char *path) {
    *part = (struct br_part){.kind = kind, .path = path};
    br__part_fail(part, start_parser(part));
}

void br__part_open(struct br_part *part, const struct br_part_kind *kind,
                   struct br_archive *archive, const char *path) {
    br__part_start(part, kind, path);
    br__part_fail(part, br__archive_find(archive, path, &part->member));
    if (!part->error && !part->member)
        part->error = br_error_new(BR_SYNTAX, "the workbook is corrupt: it lacks '%s'", path);
}

size_t br__part_unpack(struct br_part *part, char *into, size_t room) {
    size_t length = 0;
    for (size_t got = 1; !part->error && got && length < room; length += got) {
        struct br_stream *stream = &part->member->stream;
        part->error = br_error_wrap(stream->read(stream, into + length, room - length, &got),
                                    "cannot read '%s'", part->path);
    }
    return part->error ? 0 : length;
}

void br__part_parse(struct br_part *part, const char *text, size_t length) {
    if (part->error)
        return;
    part->has_ended = !length;
    struct br_xml_trap trap = br__xml_trap_set(on_fault, part);
    int status = xmlParseChunk(part->parser, text, (int)length, !length);
    br__xml_trap_lift(&trap);
    const xmlParserInput *input = part->parser->input;
    if (part->error)
        return;
    if (status || (!length && (part->depth || !part->known_uri)))
        refuse(part, br_error_new(BR_SYNTAX, "the XML is not well-formed"));
    else if (input && input->end - input->cur > (ptrdiff_t)TAG_LIMIT)
        part->error = br_error_new(BR_TOO_LARGE, "a tag in '%s' is longer than the limit of %s",
                                   part->path, br__text_size(TAG_LIMIT).text);
}

bool br__part_is_between_tags(const struct br_part *part) {
    return !part->error && !part->skipped_depth && part->parser->instate == XML_PARSER_CONTENT &&
           part->parser->input->cur == part->parser->input->end;
}

bool br__part_advance(struct br_part *part) {
    if (part->error || part->has_ended)
        return false;
    char block[BR_PART_BLOCK];
    br__part_parse(part, block, br__part_unpack(part, block, sizeof block));
    return true;
}

struct br_error *br__part_close(struct br_part *part) {
    struct br_error *err = part->error;
    if (part->parser) {
        xmlFreeDoc(part->parser->myDoc);
        xmlFreeParserCtxt(part->parser);
    }
    *part = (struct br_part){.has_ended = true};
    return err;
}

struct br_error *br__part_read(struct br_part *part, const struct br_part_kind *kind,
                               struct br_archive *archive, const char *path) {
    br__part_open(part, kind, archive, path);
    while (br__part_advance(part))
        continue;
    return br__part_close(part);
}
