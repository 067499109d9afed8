/* What the schema says about the properties of its root, so that a table's cells can be typed. */
#include "schema/compile/compile.h"
#include "schema/strings/formats.h"

/* The `bits` of a property's entry. At OFFERED_SHIFT are the types that branches offer. */
enum {
    RULED_OUT = BR_ALL_TYPES,
    REQUIRED = BR_ALL_TYPES + 1,
    OFFERED_SHIFT = 8,
    DATE = 1 << 16,
    DATE_TIME = 1 << 17,
    INTEGER = 1 << 18,
};

enum { MOST_SUBSCHEMAS = 100 }; /* that are searched for one property's format */

/* The rules of a schema that always applies to the row and has some for unnamed properties. */
struct br_open_rules {
    const struct br_object_rules *rules;
    struct br_open_rules *next;
};

struct collector {
    struct br_compiler *compiler;
    struct br_names names;
    uint8_t *seen; /* by node id, `1 << bearing` */
    enum br_bearing bearing;
};

static unsigned traits_of(const struct br_node *node, unsigned *budget);

/* What all the branches that allow `type` have in common. */
static unsigned shared_traits(const struct br_nodes *branches, enum br_type type,
                              unsigned *budget) {
    unsigned shared = ~0U;
    for (size_t i = 0; i < branches->count; i++)
        if (branches->items[i]->possible_types >> type & 1)
            shared &= traits_of(branches->items[i], budget);
    return shared == ~0U ? 0 : shared;
}

/* Whether its strings must be dates, and its numbers integers. */
static unsigned traits_of(const struct br_node *node, unsigned *budget) {
    if (!node || !*budget)
        return 0;
    --*budget;
    const char *format = node->string.format ? node->string.format->name : "";
    unsigned traits = node->integer ? INTEGER : 0;
    if (strcmp(format, "date") == 0)
        traits |= DATE;
    if (strcmp(format, "date-time") == 0)
        traits |= DATE_TIME;
    const struct br_in_place *in_place = node->in_place;
    if (!in_place)
        return traits;
    traits |= traits_of(in_place->ref, budget);
    for (size_t i = 0; i < in_place->all.count; i++)
        traits |= traits_of(in_place->all.items[i], budget);
    const struct br_nodes *const choices[] = {&in_place->any, &in_place->one};
    for (size_t i = 0; i < BR_COUNT(choices); i++) {
        traits |= shared_traits(choices[i], BR_STRING, budget) & (DATE | DATE_TIME);
        traits |= shared_traits(choices[i], BR_NUMBER, budget) & INTEGER;
    }
    return traits;
}

/* The bits for a value that must always pass `node`, which may be NULL. */
static uint64_t demands_of(const struct br_node *node) {
    unsigned budget = MOST_SUBSCHEMAS;
    return node ? (RULED_OUT & ~node->possible_types) | traits_of(node, &budget) : 0;
}

static bool note_open_rules(struct br_compiler *compiler, const struct br_object_rules *rules) {
    if (!rules->patterns && !(rules->additional && rules->additional->possible_types))
        return true;
    struct br_open_rules *open = br__compiler_alloc(compiler, sizeof *open);
    if (!open)
        return false;
    *open = (struct br_open_rules){rules, compiler->schema->open_rules};
    compiler->schema->open_rules = open;
    return true;
}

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
            name->bits |= demands_of(node) | (each->bits ? REQUIRED : 0);
        else if (types != BR_ALL_TYPES)
            name->bits |= types << OFFERED_SHIFT;
    }
    return collector->bearing != BR_ALWAYS || note_open_rules(collector->compiler, rules);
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
static unsigned types_of(uint64_t bits) {
    unsigned offered = (unsigned)(bits >> OFFERED_SHIFT) & BR_ALL_TYPES;
    return offered && !(bits & RULED_OUT) ? offered : RULED_OUT & ~(unsigned)bits;
}

static struct br_column column_of(const char *name, uint64_t bits) {
    struct br_column column = {name, types_of(bits), bits & REQUIRED, bits & INTEGER,
                               BR_COLUMN_NO_DATE};
    if (bits & DATE)
        column.date = BR_COLUMN_DATE;
    else if (bits & DATE_TIME)
        column.date = BR_COLUMN_DATE_TIME;
    return column;
}

/* Adds what `rules` demand of an unnamed property. False when out of memory. */
static bool add_demands(uint64_t *bits, const struct br_object_rules *rules, const char *name,
                        struct br_matcher *matcher) {
    bool has_match = false;
    for (const struct br_pattern_property *each = rules->patterns; each; each = each->next) {
        enum br_match match = br__pattern_match(each->pattern, matcher, name, strlen(name));
        if (match == BR_MATCH_NO_MEMORY)
            return false;
        if (match == BR_MATCH) {
            *bits |= demands_of(each->node);
            has_match = true;
        }
    }
    if (!has_match)
        *bits |= demands_of(rules->additional);
    return true;
}

static struct br_error *describe_other(const struct br_other_columns *others,
                                       struct br_column *column) {
    const struct br_schema *schema = BR_CONTAINER(others, struct br_schema, other_columns);
    struct br_matcher matcher = {0};
    uint64_t bits = 0;
    bool fine = true;
    for (const struct br_open_rules *open = schema->open_rules; fine && open; open = open->next)
        fine = add_demands(&bits, open->rules, column->name, &matcher);
    br__matcher_release(&matcher);
    bool may_be_text = !(bits >> BR_STRING & 1);
    if (!may_be_text || bits & (DATE | DATE_TIME))
        *column = column_of(column->name, bits);
    return fine ? NULL : br_error_no_memory();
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
        columns[name->index] = column_of(br__compiler_keep_text(compiler), name->bits);
    }
    schema->visitor.columns = columns;
    schema->visitor.column_count = collector.names.count;
    schema->other_columns.describe = describe_other;
    schema->visitor.other_columns = schema->open_rules ? &schema->other_columns : NULL;
    return !compiler->error;
}
