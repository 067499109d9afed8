#include "format/xlsx/relationships.h"

#include "base/path.h"
#include "base/text.h"

enum { LINK_LIMIT = 20000, LONGEST_TEXT = 1000 };

struct loader {
    struct br_part part;
    struct br_buf *links;
    struct br_arena *names;
    const char *source;
    struct br_buf target, path;
};

static void add_step(struct br_buf *path, const char *step) {
    if (strcmp(step, "..") == 0) {
        const char *slash = path->length ? memrchr(path->data, '/', path->length) : NULL;
        path->length = slash ? (size_t)(slash - path->data) : 0;
    } else if (*step && strcmp(step, ".") != 0) {
        br__buf_add_text(path, path->length ? "/" : "");
        br__buf_add_text(path, step);
    }
}

/* A target is a URI from the folder of its source. Some writers put backslashes in it. */
static const char *resolve(struct loader *loader, struct br_attribute target) {
    struct br_buf *whole = &loader->target, *path = &loader->path;
    br__buf_clear(whole);
    br__buf_clear(path);
    if (target.length && *target.text != '/' && *target.text != '\\')
        br__buf_add(whole, loader->source,
                    (size_t)(br__path_base(loader->source) - loader->source));
    br__text_add_percent_decoded(whole, target.text, target.length);
    br__buf_add_char(whole, '\0');
    if (whole->failed)
        return NULL;
    for (char *rest = whole->data; rest;)
        add_step(path, strsep(&rest, "/\\"));
    const char *text = br__buf_text(path);
    return path->failed ? NULL : br__arena_copy(loader->names, text, path->length);
}

static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    struct loader *loader = BR_CONTAINER(part, struct loader, part);
    struct br_attribute id = br__attribute_named(attributes, "Id");
    struct br_attribute type = br__attribute_named(attributes, "Type");
    struct br_attribute target = br__attribute_named(attributes, "Target");
    if (strcmp(name, "Relationship") != 0 || id.length + type.length + target.length > LONGEST_TEXT)
        return false;
    struct br_relationship link = {br__arena_copy(loader->names, id.text, id.length),
                                   br__arena_copy(loader->names, type.text, type.length),
                                   resolve(loader, target)};
    if (!link.id || !link.type || !link.path) {
        br__part_fail(part, br_error_no_memory());
        return false;
    }
    link.type = br__path_base(link.type);
    br__buf_add(loader->links, &link, sizeof link);
    br__part_fail(part, br__buf_error(loader->links));
    if (loader->links->length > LINK_LIMIT * sizeof link)
        br__part_fail(part,
                      br_error_new(BR_TOO_LARGE, "the workbook has more than the limit of %d parts",
                                   LINK_LIMIT));
    return false;
}

struct br_error *br__relationships_read(struct br_buf *links, struct br_arena *names,
                                        struct br_archive *archive, const char *source) {
    static const struct br_part_kind kind = {
        "Relationships",
        {"http://schemas.openxmlformats.org/package/2006/relationships",
         "http://purl.oclc.org/ooxml/package/relationships"},
        on_open,
        NULL};
    const char *base = br__path_base(source);
    struct br_buf list = {0};
    br__buf_printf(&list, "%.*s_rels/%s.rels", (int)(base - source), source, base);
    const char *path = br__buf_text(&list);
    struct loader loader = {.links = links, .names = names, .source = source};
    struct br_error *err =
        list.failed ? br_error_no_memory() : br__part_read(&loader.part, &kind, archive, path);
    br__buf_release(&loader.target);
    br__buf_release(&loader.path);
    br__buf_release(&list);
    return err;
}

static const struct br_relationship *link_at(const struct br_buf *links, size_t index) {
    if (index >= links->length / sizeof(struct br_relationship))
        return NULL;
    return (const struct br_relationship *)(const void *)links->data + index;
}

const struct br_relationship *br__relationship_with_id(const struct br_buf *links,
                                                       struct br_attribute id) {
    const struct br_relationship *link;
    for (size_t i = 0; (link = link_at(links, i)); i++)
        if (br__attribute_is(id, link->id))
            return link;
    return NULL;
}

const char *br__relationship_path_of_type(const struct br_buf *links, const char *type) {
    const struct br_relationship *link;
    for (size_t i = 0; (link = link_at(links, i)); i++)
        if (strcmp(link->type, type) == 0)
            return link->path;
    return NULL;
}
