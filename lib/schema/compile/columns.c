/* What the schema says about the properties of its root, so that a table's cells can be typed. */
#include "schema/compile/compile.h"

/* A property's entry has these in its `bits`. Above them are the types that branches offer. */
enum { RULED_OUT = BR_ALL_TYPES, REQUIRED = BR_ALL_TYPES + 1, OFFERED_SHIFT = 8 };

struct collector {
    struct br_compiler *compiler;
    struct br_names names;
    uint8_t *seen; /* by node id, `1 << bearing` */
    enum br_bearing bearing;
};

static bool note_properties(struct collector *collector, const struct br_object_rules *rules) {
    for (const struct br_name *each = rules->properties.first; each; each = each->next) {
        struct br_name *name =
            br__compiler_name(collector->compiler, &collector->names, each->text, each->length);
        if (!name)
            return false;
        const struct br_node *node =
            each->value || rules->patterns ? each->value : rules->additional;
        uint64_t types = node ? node->possible_types : BR_ALL_TYPES;
        if (collector->bearing == BR_ALWAYS)
            name->bits |= (RULED_OUT & ~types) | (each->bits ? REQUIRED : 0);
        else if (types != BR_ALL_TYPES)
            name->bits |= types << OFFERED_SHIFT;
    }
    return true;
}

static bool collect(struct br_node *node, enum br_bearing bearing, void *user) {
    struct collector *collector = user;
    enum br_bearing outer = collector->bearing;
    bearing = BR_MAX(bearing, outer);
    if (bearing == BR_AS_A_TEST || collector->seen[node->id] >> bearing & 1)
        return true;
    collector->seen[node->id] |= (uint8_t)(1 << bearing);
    collector->bearing = bearing;
    bool fine = (!node->object || note_properties(collector, node->object)) &&
                br__node_each_in_place(node, collect, collector);
    collector->bearing = outer;
    return fine;
}

/* The types that branches offer count only if no schema that always applies limits the type. */
static unsigned types_of(const struct br_name *name) {
    unsigned offered = (unsigned)(name->bits >> OFFERED_SHIFT);
    return offered && !(name->bits & RULED_OUT) ? offered : RULED_OUT & ~(unsigned)name->bits;
}

bool br__columns_collect(struct br_compiler *compiler) {
    struct br_schema *schema = compiler->schema;
    struct collector collector = {.compiler = compiler,
                                  .seen = br__compiler_alloc(compiler, schema->node_count)};
    if (!collector.seen || !collect(schema->root, BR_ALWAYS, &collector))
        return false;
    struct br_column *columns =
        br__compiler_alloc(compiler, collector.names.count * sizeof *columns);
    for (const struct br_name *name = collector.names.first; columns && name; name = name->next) {
        br__buf_add(&compiler->text, name->text, name->length);
        columns[name->index] = (struct br_column){.name = br__compiler_keep_text(compiler),
                                                  .types = types_of(name),
                                                  .required = name->bits & REQUIRED};
    }
    schema->visitor.columns = columns;
    schema->visitor.column_count = collector.names.count;
    return !compiler->error;
}
