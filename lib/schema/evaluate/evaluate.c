/*
 * Subschemas that apply in place, and what keeps evaluation bounded. References can lead to one
 * node by exponentially many ways, so once a document has taken more steps than its size explains,
 * results are remembered in a small cache. A step limit and a stack limit catch whatever is left.
 */
#include "schema/evaluate/evaluate.h"

#include <stdlib.h>

#include "schema/branch_filter.h"

#define STACK_LIMIT (4 * BR_MIB)
#define KEPT_BYTES (1 * BR_MIB)

enum {
    MEMO_BITS = 14,
    PLAIN_STEPS = 256, /* before results are remembered */
    PLAIN_STEPS_PER_VALUE = 4,
    MOST_STEPS = 1 << 22,
    MOST_STEPS_PER_PAIR = 8, /* of a value and a node */
};

struct br_memo {
    uint64_t pair, scope, listener;
    bool go_on;
};

void br__evaluation_begin(struct br_evaluation *run, const struct br_value *root,
                          size_t node_count) {
    run->root = root;
    run->halt = BR_RUNNING;
    run->steps = 0;
    run->plain_steps = PLAIN_STEPS + (uint64_t)PLAIN_STEPS_PER_VALUE * root->span;
    run->step_limit = MOST_STEPS + (uint64_t)MOST_STEPS_PER_PAIR * root->span * node_count;
    run->outermost.serial = br__evaluation_serial(run);
    run->scope = &run->outermost;
    run->stack_floor = (uintptr_t)__builtin_frame_address(0) - STACK_LIMIT;
}

void br__evaluation_trim(struct br_evaluation *run) {
    if (run->marks.failed || run->marks.capacity > KEPT_BYTES)
        br__buf_release(&run->marks);
    if (run->comparer.tables.failed || run->comparer.tables.capacity > KEPT_BYTES)
        br__buf_release(&run->comparer.tables);
}

void br__evaluation_release(struct br_evaluation *run) {
    free(run->memos);
    br__buf_release(&run->marks);
    br__buf_release(&run->comparer.tables);
    br__matcher_release(&run->matcher);
}

bool br__evaluation_halt(struct br_evaluation *run, enum br_halt why,
                         const struct br_value *value) {
    if (!run->halt) {
        run->halt = why;
        run->halted_at = value;
    }
    return false;
}

static bool tell(struct br_evaluation *run, const struct br_fault *fault, br_marks marks) {
    if (!run->halt)
        run->listener->hear(run->listener, fault, marks);
    return !run->halt;
}

bool br__evaluation_tell(struct br_evaluation *run, enum br_fault_kind kind,
                         const struct br_node *node, const struct br_value *value,
                         const void *detail) {
    return tell(run, &(struct br_fault){kind, node, value, detail}, 0);
}

br_marks br__marks_push(struct br_evaluation *run, size_t count) {
    if (!br__buf_reserve(&run->marks, count))
        return br__evaluation_halt(run, BR_HALT_MEMORY, run->root);
    br_marks marks = run->marks.length + 1;
    memset(br__marks_at(run, marks), 0, count);
    run->marks.length += count;
    return marks;
}

bool br__evaluate_quietly(struct br_evaluation *run, const struct br_node *node,
                          const struct br_value *value, br_marks marks) {
    if (!(node->possible_types >> value->type & 1))
        return false;
    br_marks own = marks ? br__marks_push(run, value->length) : 0;
    struct br_fault_listener *listener = run->listener;
    run->listener = NULL;
    bool passed = br__evaluate(run, node, value, own);
    run->listener = listener;
    if (own) {
        char *outer = br__marks_at(run, marks), *inner = br__marks_at(run, own);
        for (size_t i = 0; passed && i < value->length; i++)
            outer[i] = (char)(outer[i] | inner[i]);
        br__marks_pop(run, own);
    }
    return passed;
}

static bool no_branch(struct br_evaluation *run, const struct br_node *node,
                      const struct br_nodes *branches, const struct br_value *value,
                      br_marks marks) {
    return run->listener &&
           tell(run, &(struct br_fault){BR_FAULT_NO_BRANCH, node, value, branches}, marks);
}

static bool all_of(struct br_evaluation *run, const struct br_nodes *branches,
                   const struct br_value *value, br_marks marks) {
    struct br_candidates left = br__branch_filter_apply(branches->filter, value);
    for (const struct br_candidate *branch; (branch = br__candidates_next(&left));)
        if (!br__evaluate(run, branch->node, value, marks))
            return false;
    return true;
}

static bool any_of(struct br_evaluation *run, const struct br_node *node,
                   const struct br_value *value, br_marks marks) {
    const struct br_nodes *branches = &node->in_place->any;
    bool passed = false;
    struct br_candidates left = br__branch_filter_apply(branches->filter, value);
    for (const struct br_candidate *branch;
         (!passed || marks) && (branch = br__candidates_next(&left));)
        passed |= br__evaluate_quietly(run, branch->node, value, marks);
    return passed || no_branch(run, node, branches, value, marks);
}

static bool one_of(struct br_evaluation *run, const struct br_node *node,
                   const struct br_value *value, br_marks marks) {
    const struct br_nodes *branches = &node->in_place->one;
    size_t passed[2], count = 0;
    struct br_candidates left = br__branch_filter_apply(branches->filter, value);
    for (const struct br_candidate *branch; count < 2 && (branch = br__candidates_next(&left));)
        if (br__evaluate_quietly(run, branch->node, value, marks))
            passed[count++] = branch->index;
    if (!count)
        return no_branch(run, node, branches, value, marks);
    return count == 1 || br__fault(run, BR_FAULT_SEVERAL, node, value, passed);
}

static bool if_then_else(struct br_evaluation *run, const struct br_in_place *rules,
                         const struct br_value *value, br_marks marks) {
    bool holds = br__evaluate_quietly(run, rules->condition, value, marks);
    const struct br_node *next = holds ? rules->then : rules->otherwise;
    return !next || br__evaluate(run, next, value, marks);
}

static const struct br_node *dynamic_target(const struct br_evaluation *run,
                                            const struct br_in_place *rules) {
    const struct br_node *target = rules->dynamic_ref;
    for (const struct br_dynamic_scope *scope = run->scope; scope; scope = scope->outer)
        for (size_t i = 0; i < rules->overrides.count; i++)
            if (rules->overrides.items[i]->resource == scope->resource)
                target = rules->overrides.items[i];
    return target;
}

static bool apply_in_place(struct br_evaluation *run, const struct br_node *node,
                           const struct br_value *value, br_marks marks) {
    const struct br_in_place *rules = node->in_place;
    if (rules->ref && !br__evaluate(run, rules->ref, value, marks))
        return false;
    if (rules->dynamic_ref && !br__evaluate(run, dynamic_target(run, rules), value, marks))
        return false;
    if (rules->all.count && !all_of(run, &rules->all, value, marks))
        return false;
    for (const struct br_dependency *on = rules->dependencies; on; on = on->next)
        if (value->type == BR_OBJECT && br__member_with_key(value, on->key) &&
            !br__evaluate(run, on->node, value, marks))
            return false;
    return (!rules->any.count || any_of(run, node, value, marks)) &&
           (!rules->one.count || one_of(run, node, value, marks)) &&
           (!rules->condition || if_then_else(run, rules, value, marks)) &&
           (!rules->negated || !br__evaluate_quietly(run, rules->negated, value, 0) ||
            br__fault(run, BR_FAULT_NOT, node, value, NULL));
}

static bool apply_keywords(struct br_evaluation *run, const struct br_node *node,
                           const struct br_value *value, br_marks marks) {
    const struct br_node *rest = br__node_unevaluated(node, value->type);
    br_marks own = rest ? br__marks_push(run, value->length) : marks;
    if (rest && !own)
        return false;
    /* After a wrong type, what the subschemas say would only be noise. */
    bool go_on = br__evaluate_assertions(run, node, value, own) &&
                 (!node->in_place || !(node->types >> value->type & 1) ||
                  apply_in_place(run, node, value, own));
    if (!rest)
        return go_on;
    go_on = go_on && br__evaluate_unmarked(run, node, rest, value, own);
    br__marks_pop(run, own);
    if (marks)
        memset(br__marks_at(run, marks), 1, value->length);
    return go_on;
}

/* Only the outermost entry of a resource counts, so it is never entered twice. */
static bool is_in_scope(const struct br_evaluation *run, const struct br_resource *resource) {
    const struct br_dynamic_scope *scope = run->scope;
    while (scope && scope->resource != resource)
        scope = scope->outer;
    return scope;
}

static bool apply_in_scope(struct br_evaluation *run, const struct br_node *node,
                           const struct br_value *value, br_marks marks) {
    if (BR_LIKELY(!node->opens_scope) || is_in_scope(run, node->resource))
        return apply_keywords(run, node, value, marks);
    struct br_dynamic_scope scope = {node->resource, run->scope, br__evaluation_serial(run)};
    run->scope = &scope;
    bool go_on = apply_keywords(run, node, value, marks);
    run->scope = scope.outer;
    return go_on;
}

/* With a listener, a remembered result means that it has heard these faults already. */
static bool apply_once(struct br_evaluation *run, const struct br_node *node,
                       const struct br_value *value) {
    if (!run->memos && !(run->memos = calloc((size_t)1 << MEMO_BITS, sizeof *run->memos)))
        return br__evaluation_halt(run, BR_HALT_MEMORY, value);
    struct br_memo wanted = {.pair = (uint64_t)node->id << 32 | (uint64_t)(value - run->root),
                             .scope = run->scope->serial,
                             .listener = run->listener ? run->listener->serial : 0};
    uint64_t hash = (wanted.pair * 2 + !run->listener) * 0x9e3779b97f4a7c15;
    struct br_memo *memo = &run->memos[hash >> (64 - MEMO_BITS)];
    if (memo->pair != wanted.pair || memo->scope != wanted.scope ||
        memo->listener != wanted.listener) {
        wanted.go_on = apply_in_scope(run, node, value, 0);
        *memo = wanted;
    }
    return memo->go_on;
}

bool br__evaluate_fully(struct br_evaluation *run, const struct br_node *node,
                        const struct br_value *value, br_marks marks) {
    if (BR_UNLIKELY(run->halt || (uintptr_t)__builtin_frame_address(0) < run->stack_floor))
        return br__evaluation_halt(run, BR_HALT_STACK, value);
    if (node->is_junction && ++run->steps > run->plain_steps) {
        if (run->steps > run->step_limit)
            return br__evaluation_halt(run, BR_HALT_STEPS, value);
        if (!marks)
            return apply_once(run, node, value);
    }
    return apply_in_scope(run, node, value, marks);
}
