/* Ties each reference to its target. */
#include <unistd.h>

#include "base/ascii.h"
#include "base/text.h"
#include "schema/compile/compile.h"
#include "schema/equal.h"
#include "schema/strings/uri.h"

enum { SEARCHED_MEMBERS = 200 };

struct br_member_index {
    const struct br_value *object;
    struct br_names members; /* `bits` is how far each value lies from the object */
    struct br_member_index *next;
};

static void *refuse(struct br_compiler *compiler, const struct br_reference *reference,
                    struct br_error *error) {
    error = br_error_wrap(error, "cannot resolve %s", br__words_value(reference->text).text);
    br__compiler_blame(compiler, reference->node->resource->file, reference->text, error);
    return NULL;
}

static const char *end_of(const struct br_reference *reference) {
    return reference->text->text + reference->text->length;
}

static const char *fragment_of(const struct br_reference *reference) {
    return br__ascii_find(reference->text->text, end_of(reference), "#");
}

static const char *resolve(struct br_compiler *compiler, const struct br_reference *reference,
                           const char *base) {
    br__uri_add_resolved(&compiler->text, base, reference->text->text, end_of(reference));
    return br__compiler_keep_text(compiler);
}

/* Without a map, look beside the referring file, where schemas with web addresses mostly are. */
static const char *path_of(struct br_compiler *compiler, const struct br_reference *reference,
                           const char *uri) {
    const char *path = br__files_locate(compiler, uri);
    if (path || !(uri = resolve(compiler, reference, reference->node->resource->file->uri)))
        return path;
    path = br__files_locate(compiler, uri);
    return path && access(path, F_OK) == 0 ? path : NULL;
}

/*
 * Gives the entry for the address that a reference names, compiling the file if need be. Until
 * `insist`, a missing file is no failure, since another file may yet turn out to hold the address.
 */
static const struct br_name *find_address(struct br_compiler *compiler,
                                          const struct br_reference *reference, bool insist) {
    const struct br_resource *from = reference->node->resource;
    const char *uri = resolve(compiler, reference, from->uri);
    const struct br_name *known =
        uri ? br__names_find(&compiler->addresses, uri, strlen(uri)) : NULL;
    if (known || !uri)
        return known;
    const char *path = path_of(compiler, reference, uri);
    if (!path || access(path, F_OK) != 0) {
        if (!insist)
            return NULL;
        return refuse(compiler, reference,
                      path ? br_error_new(BR_NOT_FOUND, "there is no file '%s'", path)
                           : br_error_new(BR_NOT_FOUND,
                                          "nothing is fetched; name a local copy with "
                                          "--schema-map '%s=PATH'",
                                          uri));
    }
    struct br_schema_file *file = br__files_read(compiler, path);
    if (!file || !br__compile_file(compiler, file, uri, from->dialect))
        return NULL;
    return br__names_find(&compiler->addresses, uri, strlen(uri));
}

static struct br_node *unless_ambiguous(struct br_compiler *compiler,
                                        const struct br_reference *reference,
                                        const struct br_name *name) {
    if (name && name->bits == BR_AMBIGUOUS)
        return refuse(compiler, reference, br_error_new(BR_SCHEMA, "two schemas have that name"));
    return name ? name->value : NULL;
}

static bool is_local(const struct br_reference *reference) {
    return fragment_of(reference) == reference->text->text;
}

static const struct br_value *element_at(const struct br_value *array,
                                         const struct br_value *token) {
    uint64_t index = 0;
    if (!token->length || (token->length > 1 && *token->text == '0'))
        return NULL;
    for (size_t i = 0; i < token->length; i++) {
        index = index * 10 + (uint64_t)(token->text[i] - '0');
        if (!br__ascii_is_digit(token->text[i]) || index >= array->length)
            return NULL;
    }
    const struct br_value *element = array + 1;
    while (index--)
        element = br__value_next(element);
    return element;
}

static struct br_member_index *index_members(struct br_compiler *compiler,
                                             const struct br_value *object) {
    struct br_member_index *index = br__compiler_alloc(compiler, sizeof *index);
    if (!index)
        return NULL;
    *index = (struct br_member_index){.object = object, .next = compiler->indexes};
    BR_EACH_KEY (key, object) {
        struct br_name *name = br__compiler_name(compiler, &index->members, key->text, key->length);
        if (!name)
            return NULL;
        name->bits = (uint64_t)(key + 1 - object);
    }
    return compiler->indexes = index;
}

/* Thousands of references may point among thousands of definitions, so those get a table. */
static const struct br_value *member_at(struct br_compiler *compiler, const struct br_value *object,
                                        const struct br_value *token) {
    if (object->length <= SEARCHED_MEMBERS)
        return br__member_with_key(object, token);
    struct br_member_index *index = compiler->indexes;
    while (index && index->object != object)
        index = index->next;
    if (!index && !(index = index_members(compiler, object)))
        return NULL;
    const struct br_name *name = br__names_find(&index->members, token->text, token->length);
    return name ? object + name->bits : NULL;
}

/* Takes one "/token" from a JSON pointer, and undoes its escapes where it stands. */
static struct br_value take_token(char **pointer, const char *end) {
    char *start = ++*pointer, *out = start, *at = start;
    for (; at < end && *at != '/'; at++) {
        if (*at == '~' && (at[1] == '0' || at[1] == '1'))
            *out++ = *++at == '0' ? '~' : '/';
        else
            *out++ = *at;
    }
    *pointer = at;
    return (struct br_value){.text = start, .length = (uint32_t)(out - start), .type = BR_STRING};
}

/* The target may lie under an unknown keyword, in which case it has not been compiled yet. */
static struct br_node *follow_pointer(struct br_compiler *compiler,
                                      const struct br_reference *reference,
                                      struct br_resource *resource, char *pointer,
                                      const char *end) {
    const struct br_schema_file *file = resource->file;
    const struct br_value *value = resource->root->source;
    while (pointer < end) {
        struct br_value token = take_token(&pointer, end);
        if (value->type == BR_OBJECT)
            value = member_at(compiler, value, &token);
        else
            value = value->type == BR_ARRAY ? element_at(value, &token) : NULL;
        if (!value)
            return refuse(compiler, reference,
                          br_error_new(BR_SCHEMA, "'%s' has no %s there", file->path,
                                       br__words_value(&token).text));
        const struct br_node *node = file->nodes[value - file->document.root];
        resource = node ? node->resource : resource;
    }
    return br__compile_node(compiler, resource, value);
}

static struct br_node *find_target(struct br_compiler *compiler, struct br_reference *reference,
                                   struct br_resource *resource) {
    const char *fragment = fragment_of(reference), *end = end_of(reference);
    fragment += fragment < end;
    br__text_add_percent_decoded(&compiler->text, fragment, (size_t)(end - fragment));
    size_t length = compiler->text.length;
    char *name = br__compiler_keep_text(compiler);
    if (!name)
        return NULL;
    if (reference->kind == (length ? BR_DYNAMIC_REFERENCE : BR_RECURSIVE_REFERENCE))
        reference->anchor = br__names_find(&resource->dynamic_anchors, name, length);
    if (!length || *name == '/')
        return follow_pointer(compiler, reference, resource, name, name + length);
    const struct br_name *anchor = br__names_find(&resource->anchors, name, length);
    if (anchor)
        return unless_ambiguous(compiler, reference, anchor);
    return refuse(compiler, reference,
                  br_error_new(BR_SCHEMA, "'%s' has no such anchor", resource->file->path));
}

static bool link_one(struct br_compiler *compiler, struct br_reference *reference) {
    const struct br_node *root =
        is_local(reference)
            ? reference->node->resource->root
            : unless_ambiguous(compiler, reference, find_address(compiler, reference, true));
    struct br_node *target = root ? find_target(compiler, reference, root->resource) : NULL;
    if (!target)
        return false;
    struct br_in_place *rules = reference->node->in_place;
    if (reference->kind == BR_PLAIN_REFERENCE)
        rules->ref = target;
    else
        rules->dynamic_ref = target;
    target->is_referred_to = true;
    return true;
}

static struct br_node *dynamic_anchor_in(const struct br_resource *resource,
                                         const struct br_name *anchor) {
    const struct br_name *own =
        br__names_find(&resource->dynamic_anchors, anchor->text, anchor->length);
    return own ? own->value : NULL;
}

static bool link_dynamic(struct br_compiler *compiler, const struct br_reference *reference) {
    struct br_in_place *rules = reference->node->in_place;
    /* Every scope starts at the root, so an anchor there always wins. */
    struct br_node *outermost =
        dynamic_anchor_in(compiler->schema->root->resource, reference->anchor);
    if (outermost) {
        rules->dynamic_ref = outermost;
        outermost->is_referred_to = true;
        return true;
    }
    size_t count = 0;
    for (const struct br_resource *each = compiler->resources; each; each = each->next)
        count += dynamic_anchor_in(each, reference->anchor) != NULL;
    if (count == 1)
        return true;
    struct br_nodes *overrides = &rules->overrides;
    if (!(overrides->items = br__compiler_alloc(compiler, count * sizeof *overrides->items)))
        return false;
    for (struct br_resource *each = compiler->resources; each; each = each->next) {
        struct br_node *candidate = dynamic_anchor_in(each, reference->anchor);
        if (candidate) {
            overrides->items[overrides->count++] = candidate;
            candidate->is_referred_to = each->may_override = true;
        }
    }
    return true;
}

bool br__references_link(struct br_compiler *compiler) {
    const struct br_reference *loaded = NULL;
    for (struct br_reference *reference = compiler->references; reference;
         reference = reference->next) {
        while (loaded != compiler->last_reference && !compiler->error) {
            loaded = loaded ? loaded->next : reference;
            if (!is_local(loaded))
                find_address(compiler, loaded, false);
        }
        if (compiler->error || !link_one(compiler, reference))
            return false;
    }
    for (const struct br_reference *each = compiler->references; each; each = each->next)
        if (each->anchor && !link_dynamic(compiler, each))
            return false;
    return true;
}
