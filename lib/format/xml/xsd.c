/*
 * Loading an XSD. libxml2 finds imports through one loader for the whole process, which can reach
 * the network. Ours stands in for it during a load, and passes other threads' requests on.
 */
#include "format/xml/xsd.h"

#include <libxml/SAX2.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxml/xmlschemas.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "format/xml/xml.h"

struct br_xsd {
    struct br_visitor visitor;
    struct br_xsd_rules rules;
    struct br_buf files; /* each name with its terminator */
};

struct load {
    struct br_xsd *xsd;
    struct br_uri_maps maps;
    /* Why a file was not opened. The next fault tells which line named it. */
    struct br_error *refusal;
    struct br_error *failure;
    struct br_xsd_probe *probe; /* what is being compiled; NULL for the schema itself */
    bool is_in_xml_namespace;   /* the file at hand */
    bool has_elements, has_ids, has_references;
};

static pthread_mutex_t loader_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(xmlExternalEntityLoader) usual_loader;
static _Thread_local struct load *current_load;

/* Adds the path of the file that stands for `uri`. False for an address that no map covers. */
static bool locate(const struct load *load, const char *uri, struct br_buf *path) {
    if (br__uri_maps_locate(load->maps, uri, path))
        return true;
    if (strncasecmp(uri, "file:///", strlen("file:///")) == 0)
        uri += strlen("file://");
    else if (strstr(uri, "://"))
        return false;
    br__text_add_percent_decoded(path, uri, strlen(uri));
    return true;
}

static struct br_error *check_local(const char *path) {
    struct br_file file;
    struct br_error *err = br__file_open(&file, path, NULL);
    br__file_close(&file);
    return br_error_wrap(err, "cannot read '%s'", path);
}

static struct br_error *open_local(const char *uri, const char *path, xmlParserCtxt *parser,
                                   xmlParserInput **input) {
    struct br_error *err = check_local(path);
    if (err)
        return err;
    /* With "/" or "./" in front, no name can be taken for an address to fetch. */
    struct br_buf name = {0};
    br__buf_printf(&name, "%s%s", *path == '/' ? "" : "./", path);
    *input = xmlNewInputFromFile(parser, br__buf_text(&name));
    br__buf_release(&name);
    if (!*input)
        return br_error_new(BR_UNREADABLE, "cannot read '%s'", path);
    xmlFree((char *)(*input)->filename);
    (*input)->filename = (char *)xmlCharStrdup(uri);
    if (!current_load->probe)
        br__buf_add(&current_load->xsd->files, path, strlen(path) + 1);
    return NULL;
}

static struct br_error *open_uri(const char *uri, xmlParserCtxt *parser, xmlParserInput **input) {
    struct br_buf path = {0};
    if (!locate(current_load, uri, &path))
        return br_error_new(BR_UNSUPPORTED,
                            "'%s' is not fetched; name a local copy with --schema-map '%s=PATH'",
                            uri, uri);
    const char *text = br__buf_text(&path);
    struct br_error *err =
        path.failed ? br_error_no_memory() : open_local(uri, text, parser, input);
    br__buf_release(&path);
    return err;
}

/* Whether `name`, with any prefix, is among the names from `start` to `end`. */
static bool lists_type(const xmlChar *start, const xmlChar *end, const char *name) {
    size_t length = strlen(name);
    for (const xmlChar *p = start; (p = memmem(p, (size_t)(end - p), name, length)); p += length)
        if ((p == start || p[-1] == ':' || p[-1] == ' ') && (p + length == end || p[length] == ' '))
            return true;
    return false;
}

static bool is_text(const xmlChar *start, const xmlChar *end, const char *text) {
    return (size_t)(end - start) == strlen(text) && memcmp(start, text, strlen(text)) == 0;
}

static void note_attribute(struct load *load, const char *key, const xmlChar *value,
                           const xmlChar *end) {
    static const char *const naming_types[] = {"type", "base", "itemType", "memberTypes"};
    if (strcmp(key, "targetNamespace") == 0)
        load->is_in_xml_namespace = is_text(value, end, (const char *)XML_XML_NAMESPACE);
    /* That schema declares xml:id, but is mostly imported for xml:lang. */
    if (load->is_in_xml_namespace)
        return;
    load->has_ids |= strcmp(key, "ref") == 0 &&
                     (is_text(value, end, "xml:id") || is_text(value, end, "xml:specialAttrs"));
    for (size_t i = 0; i < BR_COUNT(naming_types); i++) {
        if (strcmp(key, naming_types[i]) != 0)
            continue;
        load->has_ids |= lists_type(value, end, "ID");
        load->has_references |= lists_type(value, end, "IDREF") || lists_type(value, end, "IDREFS");
    }
}

/* The compiled schema does not show which types it uses, so its files are watched as they load. */
static void on_element(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                       int namespace_count, const xmlChar **namespaces, int attribute_count,
                       int defaulted_count, const xmlChar **attributes) {
    struct load *load = current_load;
    const xmlParserCtxt *context = parser;
    load->has_elements |= context->nodeNr == 1 && strcmp((const char *)name, "element") == 0;
    for (size_t i = 0; i < (size_t)attribute_count; i++)
        note_attribute(load, (const char *)attributes[5 * i], attributes[5 * i + 3],
                       attributes[5 * i + 4]);
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);
}

static void on_element_end(void *parser, const xmlChar *name, const xmlChar *prefix,
                           const xmlChar *uri) {
    struct load *load = current_load;
    xmlNode *element = ((xmlParserCtxt *)parser)->node;
    xmlSAX2EndElementNs(parser, name, prefix, uri);
    if (load->probe && element && !load->is_in_xml_namespace && !load->failure &&
        !br__xsd_probe_rewrite(load->probe, element))
        load->failure = br_error_no_memory();
}

static xmlParserInput *on_open(const char *uri, const char *id, xmlParserCtxt *parser) {
    if (!current_load)
        return usual_loader(uri, id, parser);
    if (!uri || current_load->refusal)
        return NULL;
    if (parser && parser->sax) {
        parser->sax->startElementNs = on_element;
        parser->sax->endElementNs = on_element_end;
    }
    current_load->is_in_xml_namespace = false;
    xmlParserInput *input = NULL;
    current_load->refusal = open_uri(uri, parser, &input);
    return input;
}

/* To libxml2, an import that it cannot load is only worth a warning. */
static void on_fault(void *user, BR_XML_FAULT *fault) {
    struct load *load = user;
    if (load->failure || (!load->refusal && fault->level < XML_ERR_ERROR))
        return;
    load->failure = load->refusal ? br_error_ref(load->refusal) : br__xml_explain(fault);
    struct br_buf path = {0};
    if (fault->file && fault->line > 0 && locate(load, fault->file, &path))
        load->failure = br_error_wrap(load->failure, "%s:%d", br__buf_text(&path), fault->line);
    else if (!load->refusal && br__xsd_file(load->xsd, 0))
        load->failure = br_error_wrap(load->failure, "%s", br__xsd_file(load->xsd, 0));
    br__buf_release(&path);
}

static xmlSchema *compile(struct load *load, const char *path, struct br_xsd_probe *probe) {
    xmlSchema *compiled = NULL;
    load->probe = probe;
    xmlChar *uri = xmlURIEscapeStr((const xmlChar *)path, (const xmlChar *)"/");
    xmlSchemaParserCtxt *parser = uri ? xmlSchemaNewParserCtxt((const char *)uri) : NULL;
    if (parser) {
        pthread_mutex_lock(&loader_mutex);
        current_load = load;
        usual_loader = xmlGetExternalEntityLoader();
        xmlSetExternalEntityLoader(on_open);
        compiled = xmlSchemaParse(parser);
        xmlSetExternalEntityLoader(usual_loader);
        current_load = NULL;
        pthread_mutex_unlock(&loader_mutex);
        xmlSchemaFreeParserCtxt(parser);
    }
    xmlFree(uri);
    if (!load->failure && load->refusal)
        load->failure = br_error_ref(load->refusal);
    if (!load->failure && (!compiled || load->xsd->files.failed))
        load->failure = br_error_no_memory();
    return compiled;
}

static const struct br_xsd_probe *add_probe(struct load *load, const char *path,
                                            struct br_xsd_probe wanted) {
    struct br_xsd_rules *rules = &load->xsd->rules;
    struct br_xsd_probe *probe = &rules->probes[rules->probe_count++];
    *probe = wanted;
    if (!load->failure)
        probe->compiled = compile(load, path, probe);
    return probe;
}

static void add_probes(struct load *load, const char *path, enum br_xsd_probe_kind kind) {
    if (add_probe(load, path, (struct br_xsd_probe){.kind = kind})->needs_second)
        add_probe(load, path, (struct br_xsd_probe){.kind = kind, .is_second = true});
}

static void compile_rules(struct load *load, const char *path) {
    struct br_xsd_rules *rules = &load->xsd->rules;
    rules->compiled = compile(load, path, NULL);
    if (!load->failure && !load->has_elements)
        load->failure = br_error_new(BR_SCHEMA,
                                     "%s: this schema declares no top-level element; use the one "
                                     "that includes or imports it",
                                     path);
    if (load->has_ids)
        add_probes(load, path, BR_ID_PROBE);
    if (load->has_references)
        add_probes(load, path, BR_REFERENCE_PROBE);
}

static void refuse_values(const struct br_visitor *visitor, struct br_reading *reading,
                          const struct br_value *root) {
    (void)visitor;
    br__reading_problem(reading, root->offset, BR_UNSUPPORTED, NULL, "an XSD applies only to XML");
}

struct br_error *br__xsd_load(const char *path, struct br_uri_maps maps, struct br_xsd **out) {
    struct load load = {.maps = maps, .xsd = calloc(1, sizeof *load.xsd)};
    *out = NULL;
    if (!load.xsd)
        return br_error_no_memory();
    load.xsd->visitor.visit = refuse_values;
    load.failure = br__uri_maps_check(maps);
    struct br_xml_trap trap = br__xml_trap_set(on_fault, &load);
    if (!load.failure)
        compile_rules(&load, path);
    br__xml_trap_lift(&trap);

    struct br_error *err = load.failure;
    br_error_free(load.refusal);
    if (err)
        br__xsd_free(load.xsd);
    else
        *out = load.xsd;
    return err;
}

const struct br_visitor *br__xsd_visitor(const struct br_xsd *xsd) {
    return &xsd->visitor;
}

const struct br_xsd_rules *br__xsd_rules(const struct br_visitor *visitor) {
    return visitor->visit == refuse_values ? &BR_CONTAINER(visitor, struct br_xsd, visitor)->rules
                                           : NULL;
}

const char *br__xsd_file(const struct br_xsd *xsd, size_t index) {
    for (size_t at = 0; at < xsd->files.length; at += strlen(xsd->files.data + at) + 1)
        if (!index--)
            return xsd->files.data + at;
    return NULL;
}

void br__xsd_free(struct br_xsd *xsd) {
    if (!xsd)
        return;
    xmlSchemaFree(xsd->rules.compiled);
    for (size_t i = 0; i < xsd->rules.probe_count; i++)
        xmlSchemaFree(xsd->rules.probes[i].compiled);
    br__buf_release(&xsd->files);
    free(xsd);
}
