/*
 * The evaluator. Each of its functions returns whether to go on. Without a listener the first fault
 * stops it, so that is the verdict. With one, it hands over each fault and goes on; where it needs
 * a verdict on the way, as under `not`, it sets the listener aside.
 */
#ifndef BR_SCHEMA_EVALUATE_EVALUATE_H
#define BR_SCHEMA_EVALUATE_EVALUATE_H

#include "base/buf.h"
#include "schema/equal.h"
#include "schema/node.h"
#include "schema/strings/pattern.h"

enum br_fault_kind {
    BR_FAULT_TYPE,
    BR_FAULT_CHOICE, /* detail: the br_choices */
    BR_FAULT_NUMBER, /* detail: the br_number_rule */
    BR_FAULT_PATTERN,
    BR_FAULT_FORMAT,
    BR_FAULT_SIZE,
    BR_FAULT_REPEAT,     /* detail: the earlier element or key */
    BR_FAULT_CONTAINS,   /* detail: how many matched, a uint64_t */
    BR_FAULT_EXTRA_ITEM, /* the value is the element */
    BR_FAULT_UNKNOWN,    /* the value is the key */
    BR_FAULT_MISSING,    /* detail: the br_name */
    BR_FAULT_DEPENDENCY, /* detail: the key that is there and the name that is not, two pointers */
    BR_FAULT_NOT,
    BR_FAULT_SEVERAL,   /* detail: the indexes of two branches that match, two size_t */
    BR_FAULT_NO_BRANCH, /* detail: the br_nodes of anyOf or oneOf */
    BR_FAULT_TAG, /* the value is the tag that no branch allows; detail: the br_branch_filter */
};

struct br_fault {
    enum br_fault_kind kind;
    const struct br_node *node;
    const struct br_value *value;
    const void *detail;
};

/**
 * Where the marks of the value at hand start in `marks`, plus one: a byte for each member or
 * element, set once it is evaluated. 0 when no `unevaluated` keyword is waiting for them.
 */
typedef size_t br_marks;

struct br_fault_listener {
    void (*hear)(struct br_fault_listener *listener, const struct br_fault *fault, br_marks marks);
    uint64_t serial; /**< From br__evaluation_serial(). */
};

/** Why there is no verdict. */
enum br_halt { BR_RUNNING, BR_HALT_MEMORY, BR_HALT_PATTERN, BR_HALT_STEPS, BR_HALT_STACK };

/** The resources that evaluation is inside of, innermost first. */
struct br_dynamic_scope {
    const struct br_resource *resource;
    const struct br_dynamic_scope *outer;
    uint64_t serial;
};

/** One thread's state. Zero it to start. */
struct br_evaluation {
    struct br_fault_listener *listener;
    enum br_halt halt;
    const struct br_value *root, *halted_at;
    const struct br_pattern *halted_by;
    const struct br_dynamic_scope *scope;
    struct br_dynamic_scope outermost;
    uint64_t serial, steps, plain_steps, step_limit;
    uintptr_t stack_floor;
    const struct br_value *unentered; /**< No container from here on has been looked into. */
    /** How many values and keys lie directly in containers with no repeated key. */
    size_t cleared;
    struct br_memo *memos;
    struct br_buf marks;
    struct br_matcher matcher;
    struct br_comparer comparer;
};

/** Starts on a document or record, against a schema of `node_count` nodes. */
void br__evaluation_begin(struct br_evaluation *run, const struct br_value *root,
                          size_t node_count);

/** Gives back what one large document made it grow by, and forgets failed allocations. */
void br__evaluation_trim(struct br_evaluation *run);

void br__evaluation_release(struct br_evaluation *run);

static inline uint64_t br__evaluation_serial(struct br_evaluation *run) {
    return ++run->serial;
}

/** Keeps the first reason. Returns false. */
BR_COLD bool br__evaluation_halt(struct br_evaluation *run, enum br_halt why,
                                 const struct br_value *value);

/** Pushes `count` clear marks. 0 after halting for lack of memory. */
br_marks br__marks_push(struct br_evaluation *run, size_t count);

static inline char *br__marks_at(const struct br_evaluation *run, br_marks marks) {
    return run->marks.data + marks - 1;
}

static inline void br__marks_pop(struct br_evaluation *run, br_marks marks) {
    run->marks.length = marks - 1;
}

bool br__evaluation_tell(struct br_evaluation *run, enum br_fault_kind kind,
                         const struct br_node *node, const struct br_value *value,
                         const void *detail);

BR_ALWAYS_INLINE bool br__fault(struct br_evaluation *run, enum br_fault_kind kind,
                                const struct br_node *node, const struct br_value *value,
                                const void *detail) {
    return run->listener && br__evaluation_tell(run, kind, node, value, detail);
}

/** The keywords that look at the value, its members and its elements. */
bool br__evaluate_assertions(struct br_evaluation *run, const struct br_node *node,
                             const struct br_value *value, br_marks marks);

/** Those and all others. */
bool br__evaluate_fully(struct br_evaluation *run, const struct br_node *node,
                        const struct br_value *value, br_marks marks);

/** Applies `rest`, of `node`, to the members or elements that have no mark. */
bool br__evaluate_unmarked(struct br_evaluation *run, const struct br_node *node,
                           const struct br_node *rest, const struct br_value *value,
                           br_marks marks);

BR_ALWAYS_INLINE bool br__evaluate(struct br_evaluation *run, const struct br_node *node,
                                   const struct br_value *value, br_marks marks) {
    if (node->free_types >> value->type & 1)
        return true;
    return node->is_simple ? br__evaluate_assertions(run, node, value, marks)
                           : br__evaluate_fully(run, node, value, marks);
}

/** Evaluates the value that `run` began on, and looks for repeated keys. False after a halt. */
bool br__evaluate_document(struct br_evaluation *run, const struct br_node *schema);

/** The verdict, with no listener told. What `node` evaluated is marked only if it passes. */
bool br__evaluate_quietly(struct br_evaluation *run, const struct br_node *node,
                          const struct br_value *value, br_marks marks);

#endif
