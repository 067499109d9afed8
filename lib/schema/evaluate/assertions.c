/* The keywords that look at a value, its members and its elements. This is the hot path. */
#include "schema/evaluate/evaluate.h"

#include "base/utf8.h"
#include "base/vector.h"
#include "schema/strings/formats.h"

#define OUT_OF_LINE static __attribute__((noinline))

static bool is_within(struct br_range range, uint64_t count) {
    return count >= range.least && count <= range.most;
}

OUT_OF_LINE bool check_choices(struct br_evaluation *run, const struct br_node *node,
                               const struct br_value *value) {
    for (const struct br_choices *choices = node->choices; choices; choices = choices->next)
        if (!br__choices_hold(choices, &run->comparer, value) &&
            !br__fault(run, BR_FAULT_CHOICE, node, value, choices))
            return false;
    return true;
}

static bool obeys(const struct br_decimal *number, const struct br_number_rule *rule) {
    if (rule->relation == BR_MULTIPLE)
        return br__decimal_is_multiple(number, &rule->operand);
    if (br__decimal_is_nan(number))
        return false;
    int order = br__decimal_compare(number, &rule->operand);
    if (!order)
        return rule->relation == BR_AT_LEAST || rule->relation == BR_AT_MOST;
    return (order > 0) == (rule->relation == BR_AT_LEAST || rule->relation == BR_ABOVE);
}

OUT_OF_LINE bool check_decimal(struct br_evaluation *run, const struct br_node *node,
                               const struct br_value *value) {
    struct br_decimal number = br__decimal_of(value);
    if (node->integer && !(value->flags & BR_DIGITS_ONLY) &&
        (node->integer == BR_WHOLE_SPELLING || !br__decimal_is_integer(&number)) &&
        !br__fault(run, BR_FAULT_TYPE, node, value, NULL))
        return false;
    for (const struct br_number_rule *rule = node->number.first; rule; rule = rule->next)
        if (!obeys(&number, rule) && !br__fault(run, BR_FAULT_NUMBER, node, value, rule))
            return false;
    return true;
}

BR_ALWAYS_INLINE bool plainly_obeys(const struct br_value *number,
                                    const struct br_number_rules *rules) {
    int64_t fixed;
    enum br_fixed read = rules->has_fixed ? br__decimal_fixed(number, &fixed) : BR_NOT_PLAIN;
    if (read == BR_EXACT)
        return fixed >= rules->low && fixed <= rules->high &&
               (!rules->step || fixed % rules->step == 0);
    return read == BR_CUT_SHORT && !rules->step && fixed > rules->low && fixed < rules->high;
}

BR_ALWAYS_INLINE bool check_number(struct br_evaluation *run, const struct br_node *node,
                                   const struct br_value *value) {
    bool plainly_fine = (!node->integer || value->flags & BR_DIGITS_ONLY) &&
                        (!node->number.first || plainly_obeys(value, &node->number));
    return plainly_fine || check_decimal(run, node, value);
}

static bool matches(struct br_evaluation *run, struct br_pattern *pattern,
                    const struct br_value *string) {
    if (BR_UNLIKELY(run->halt))
        return false;
    enum br_match match = br__pattern_match(pattern, &run->matcher, string->text, string->length);
    if (BR_LIKELY(match == BR_MATCH || match == BR_NO_MATCH))
        return match == BR_MATCH;
    run->halted_by = pattern;
    return br__evaluation_halt(run, match == BR_MATCH_NO_MEMORY ? BR_HALT_MEMORY : BR_HALT_PATTERN,
                               string);
}

static bool has_format(struct br_evaluation *run, const struct br_string_format *format,
                       const struct br_value *string) {
    const char *end = string->text + string->length;
    if (format->accepts)
        return format->accepts(string->text, end);
    enum br_match match = format->match(string->text, end, &run->matcher);
    return match == BR_MATCH_NO_MEMORY ? br__evaluation_halt(run, BR_HALT_MEMORY, string)
                                       : match == BR_MATCH;
}

/* A character takes one to four bytes, which mostly settles it without counting. */
BR_ALWAYS_INLINE bool has_length(struct br_range range, const struct br_value *string) {
    return (string->length <= range.most && ((uint64_t)string->length + 3) / 4 >= range.least) ||
           is_within(range, br__utf8_count(string->text, string->length));
}

OUT_OF_LINE bool check_string(struct br_evaluation *run, const struct br_node *node,
                              const struct br_value *value) {
    const struct br_string_rules *rules = &node->string;
    return (has_length(rules->length, value) || br__fault(run, BR_FAULT_SIZE, node, value, NULL)) &&
           (!rules->pattern || matches(run, rules->pattern, value) ||
            br__fault(run, BR_FAULT_PATTERN, node, value, NULL)) &&
           (!rules->format || has_format(run, rules->format, value) ||
            br__fault(run, BR_FAULT_FORMAT, node, value, NULL));
}

/* Where the schema is `false`, the fault is that the element or member is there at all. */
BR_ALWAYS_INLINE bool check_element(struct br_evaluation *run, const struct br_node *node,
                                    const struct br_node *rest, const struct br_value *element) {
    return BR_LIKELY(rest->types) ? br__evaluate(run, rest, element, 0)
                                  : br__fault(run, BR_FAULT_EXTRA_ITEM, node, element, NULL);
}

BR_ALWAYS_INLINE bool check_other_member(struct br_evaluation *run, const struct br_node *node,
                                         const struct br_node *rest, const struct br_value *key) {
    return rest->types ? br__evaluate(run, rest, key + 1, 0)
                       : br__fault(run, BR_FAULT_UNKNOWN, node, key, NULL);
}

static bool check_elements(struct br_evaluation *run, const struct br_node *node,
                           const struct br_value *array, br_marks marks) {
    const struct br_array_rules *rules = node->array;
    const struct br_value *element = array + 1, *end = br__value_next(array);
    size_t leading = BR_MIN(rules->prefix.count, array->length);
    if (marks)
        memset(br__marks_at(run, marks), 1, rules->rest ? array->length : leading);
    for (size_t i = 0; i < leading; i++, element = br__value_next(element))
        if (!br__evaluate(run, rules->prefix.items[i], element, 0))
            return false;
    for (const struct br_node *rest = rules->rest; rest && element < end;
         element = br__value_next(element))
        if (!check_element(run, node, rest, element))
            return false;
    return true;
}

static bool check_contains(struct br_evaluation *run, const struct br_node *node,
                           const struct br_value *array, br_marks marks) {
    const struct br_array_rules *rules = node->array;
    marks = rules->contains_evaluates ? marks : 0;
    bool needs_all = marks || rules->matches.most < array->length;
    uint64_t count = 0, index = 0;
    BR_EACH_ELEMENT (element, array) {
        if (!needs_all && count >= rules->matches.least)
            break;
        bool passed = br__evaluate_quietly(run, rules->contains, element, 0);
        if (passed && marks)
            br__marks_at(run, marks)[index] = 1;
        count += passed;
        index++;
    }
    return is_within(rules->matches, count) ||
           br__fault(run, BR_FAULT_CONTAINS, node, array, &count);
}

static bool refuse_repeat(const struct br_value *first, const struct br_value *again, void *run) {
    return br__fault(run, BR_FAULT_REPEAT, NULL, again, first);
}

/* Whether this is the first visit to `container`, so that `cleared` counts it only once. */
BR_ALWAYS_INLINE bool enter(struct br_evaluation *run, const struct br_value *container) {
    bool is_new = container >= run->unentered;
    if (is_new)
        run->unentered = container + 1;
    return is_new;
}

OUT_OF_LINE bool check_array(struct br_evaluation *run, const struct br_node *node,
                             const struct br_value *array, br_marks marks) {
    const struct br_array_rules *rules = node->array;
    run->cleared += enter(run, array) ? array->length : 0;
    return (is_within(rules->size, array->length) ||
            br__fault(run, BR_FAULT_SIZE, node, array, NULL)) &&
           check_elements(run, node, array, marks) &&
           (!rules->contains || check_contains(run, node, array, marks)) &&
           (!rules->unique || br__repeats_in(&run->comparer, array, refuse_repeat, run));
}

/* Finds the missing names one by one, when the bit mask has not shown that all are present. */
OUT_OF_LINE bool check_required(struct br_evaluation *run, const struct br_node *node,
                                const struct br_value *object) {
    const struct br_names *properties = &node->object->properties;
    br_marks present = br__marks_push(run, properties->count);
    if (!present)
        return false;
    BR_EACH_KEY (key, object) {
        const struct br_name *name = br__names_find(properties, key->text, key->length);
        if (name)
            br__marks_at(run, present)[name->index] = 1;
    }
    bool go_on = true;
    for (const struct br_name *name = properties->first; go_on && name; name = name->next)
        go_on = !name->bits || br__marks_at(run, present)[name->index] ||
                br__fault(run, BR_FAULT_MISSING, node, object, name);
    br__marks_pop(run, present);
    return go_on;
}

OUT_OF_LINE bool check_dependencies(struct br_evaluation *run, const struct br_node *node,
                                    const struct br_value *object) {
    for (const struct br_dependency *on = node->object->dependencies; on; on = on->next) {
        if (!br__member_with_key(object, on->key))
            continue;
        BR_EACH_ELEMENT (name, on->names) {
            const struct br_value *pair[] = {on->key, name};
            if (!br__member_with_key(object, name) &&
                !br__fault(run, BR_FAULT_DEPENDENCY, node, object, pair))
                return false;
        }
    }
    return true;
}

/* Applies propertyNames, patternProperties and additionalProperties to one member. */
OUT_OF_LINE bool check_member(struct br_evaluation *run, const struct br_node *node,
                              const struct br_value *key, bool covered, br_marks mark) {
    const struct br_object_rules *rules = node->object;
    if (rules->names && !br__evaluate(run, rules->names, key, 0))
        return false;
    for (const struct br_pattern_property *each = rules->patterns; each; each = each->next) {
        if (!matches(run, each->pattern, key))
            continue;
        covered = true;
        if (!br__evaluate(run, each->node, key + 1, 0))
            return false;
    }
    if (mark && (covered || rules->additional))
        *br__marks_at(run, mark) = 1;
    return covered || !rules->additional || check_other_member(run, node, rules->additional, key);
}

OUT_OF_LINE bool check_object(struct br_evaluation *run, const struct br_node *node,
                              const struct br_value *object, br_marks marks) {
    const struct br_object_rules *rules = node->object;
    if (!is_within(rules->size, object->length) &&
        !br__fault(run, BR_FAULT_SIZE, node, object, NULL))
        return false;
    bool more_applies = marks || rules->names || rules->patterns;
    bool is_new = enter(run, object);
    uint64_t missing = rules->required, seen = 0;
    /* Keys mostly keep the schema's order. */
    const struct br_name *likely = rules->properties.first;
    for (const struct br_value *key = object + 1, *end = br__value_next(object); key < end;
         key = br__value_next(key + 1)) {
        const struct br_name *name =
            br__names_expect(&rules->properties, likely, key->text, key->length);
        const struct br_node *property = NULL;
        if (BR_LIKELY(name)) {
            property = name->value;
            likely = name->next;
            missing &= ~name->bits;
            seen |= UINT64_C(1) << name->index % 64;
        }
        if (property && !br__evaluate(run, property, key + 1, 0))
            return false;
        if ((more_applies || (!property && rules->additional)) &&
            !check_member(run, node, key, property, marks ? marks++ : 0))
            return false;
    }
    if (is_new && br__bits_count(seen) == object->length)
        run->cleared += 2 * (size_t)object->length;
    if (missing && !run->listener)
        return false;
    return (!(missing | (rules->required & BR_OVERFLOW_BIT)) ||
            check_required(run, node, object)) &&
           (!rules->dependencies || check_dependencies(run, node, object));
}

bool br__evaluate_assertions(struct br_evaluation *run, const struct br_node *node,
                             const struct br_value *value, br_marks marks) {
    if (BR_UNLIKELY(!(node->types >> value->type & 1)))
        return br__fault(run, BR_FAULT_TYPE, node, value, NULL);
    if (node->choices && !check_choices(run, node, value))
        return false;
    if (value->type == BR_STRING)
        return check_string(run, node, value);
    if (value->type == BR_NUMBER)
        return check_number(run, node, value);
    if (value->type == BR_OBJECT)
        return !node->object || check_object(run, node, value, marks);
    return value->type != BR_ARRAY || !node->array || check_array(run, node, value, marks);
}

bool br__evaluate_unmarked(struct br_evaluation *run, const struct br_node *node,
                           const struct br_node *rest, const struct br_value *value,
                           br_marks marks) {
    if (value->type == BR_OBJECT) {
        BR_EACH_KEY (key, value)
            if (!*br__marks_at(run, marks++) && !check_other_member(run, node, rest, key))
                return false;
    } else {
        BR_EACH_ELEMENT (element, value)
            if (!*br__marks_at(run, marks++) && !check_element(run, node, rest, element))
                return false;
    }
    return true;
}

bool br__evaluate_document(struct br_evaluation *run, const struct br_node *schema) {
    run->unentered = run->root;
    run->cleared = 1;
    /* Mostly the schema names every key, and looking them up has shown that none repeats. */
    bool go_on = br__evaluate(run, schema, run->root, 0) &&
                 (run->cleared == run->root->span ||
                  br__repeated_keys(&run->comparer, run->root, refuse_repeat, run));
    if (BR_UNLIKELY(run->comparer.tables.failed))
        br__evaluation_halt(run, BR_HALT_MEMORY, run->root);
    return go_on && !run->halt;
}
