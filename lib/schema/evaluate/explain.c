/*
 * When no branch of anyOf or oneOf fits, the faults of all of them would bury the one that matters.
 * So each branch is evaluated for a judge, who only weighs its faults, and then the lightest is
 * evaluated for the reporter.
 */
#include "schema/evaluate/explain.h"

#include "schema/branch_filter.h"
#include "schema/evaluate/message.h"
#include "schema/words.h"

/* A fault deep inside means that the value has the branch's outline, so it weighs least. */
#define DEEP_FAULT UINT64_C(1)
#define OUTLINE_FAULT (UINT64_C(1) << 16)
#define WRONG_TAG (UINT64_C(1) << 32)
#define WRONG_TYPE (UINT64_C(1) << 48)

enum { SEARCHED_MEMBERS = 64 };

struct judge {
    struct br_fault_listener listener;
    struct br_evaluation *run;
    const struct br_value *subject;
    uint64_t weight;
};

struct choice {
    const char *keyword;
    size_t branch, branch_count;
};

struct reporter {
    struct br_fault_listener listener;
    struct br_evaluation *run;
    struct br_reading *reading;
    struct br_buf pointer, message;
    /* The innermost anyOf or oneOf where the type alone did not pick the branch. */
    struct choice choice;
};

struct verdict {
    size_t closest;
    uint64_t weight;
};

static struct verdict weigh_branches(struct br_evaluation *run, const struct br_fault *fault);

/* Whether `value` is one of the first keys or members of `object`. */
static bool is_member(const struct br_value *object, const struct br_value *value) {
    if (object->type != BR_OBJECT)
        return false;
    const struct br_value *key = object + 1;
    for (size_t i = 0; i < SEARCHED_MEMBERS && key + 1 < value; i++)
        key = br__value_next(key + 1);
    return key == value || key + 1 == value;
}

static uint64_t weight_of(const struct judge *judge, const struct br_fault *fault) {
    if (fault->value == judge->subject) {
        if (fault->kind == BR_FAULT_NO_BRANCH)
            return weigh_branches(judge->run, fault).weight;
        return fault->kind == BR_FAULT_TYPE ? WRONG_TYPE : OUTLINE_FAULT;
    }
    const struct br_choices *choices = fault->detail;
    bool is_tag = fault->kind == BR_FAULT_CHOICE && choices->count == 1;
    if ((is_tag || fault->kind == BR_FAULT_UNKNOWN) && is_member(judge->subject, fault->value))
        return is_tag ? WRONG_TAG : OUTLINE_FAULT;
    return DEEP_FAULT;
}

static void weigh(struct br_fault_listener *listener, const struct br_fault *fault,
                  br_marks marks) {
    (void)marks;
    struct judge *judge = BR_CONTAINER(listener, struct judge, listener);
    uint64_t weight = judge->weight + weight_of(judge, fault);
    judge->weight = BR_MIN(weight, WRONG_TYPE);
}

static bool takes_type(const struct br_node *branch, const struct br_value *value) {
    return branch->possible_types >> value->type & 1;
}

static struct verdict weigh_candidates(struct br_evaluation *run, struct br_candidates left,
                                       const struct br_value *value) {
    struct br_fault_listener *outer = run->listener;
    struct verdict verdict = {.weight = UINT64_MAX};
    for (const struct br_candidate *branch; (branch = br__candidates_next(&left));) {
        if (!takes_type(branch->node, value))
            continue;
        struct judge judge = {{weigh, br__evaluation_serial(run)}, run, value, 0};
        run->listener = &judge.listener;
        br__evaluate(run, branch->node, value, 0);
        run->listener = outer;
        if (judge.weight < verdict.weight)
            verdict = (struct verdict){branch->index, judge.weight};
    }
    verdict.weight = BR_MIN(verdict.weight, WRONG_TYPE);
    return verdict;
}

/* If the value's tag selects some branches, those that need another tag are not weighed. */
static struct verdict weigh_branches(struct br_evaluation *run, const struct br_fault *fault) {
    const struct br_branch_filter *filter = ((const struct br_nodes *)fault->detail)->filter;
    struct br_candidates left = br__branch_filter_by_tag(filter, fault->value);
    if (!left.tagged || !takes_type(left.tagged->node, fault->value))
        left = (struct br_candidates){.others = filter->all};
    return weigh_candidates(run, left, fault->value);
}

static bool several_take_type(const struct br_nodes *branches, const struct br_value *value) {
    size_t count = 0;
    for (size_t i = 0; i < branches->count && count < 2; i++)
        count += takes_type(branches->items[i], value);
    return count > 1;
}

static void report_closest(struct reporter *reporter, const struct br_fault *fault,
                           br_marks marks) {
    const struct br_nodes *branches = fault->detail;
    struct verdict verdict = weigh_branches(reporter->run, fault);
    struct choice outer = reporter->choice;
    if (several_take_type(branches, fault->value))
        reporter->choice =
            (struct choice){.keyword = branches == &fault->node->in_place->any ? "anyOf" : "oneOf",
                            .branch = verdict.closest + 1,
                            .branch_count = branches->count};
    br__evaluate(reporter->run, branches->items[verdict.closest], fault->value, marks);
    reporter->choice = outer;
}

static struct br_place start_problem(struct reporter *reporter, const struct br_value *value) {
    br__buf_clear(&reporter->pointer);
    br__buf_clear(&reporter->message);
    return br__message_add_pointer(&reporter->pointer, reporter->run->root, value);
}

static void finish_problem(struct reporter *reporter, enum br_code code,
                           const struct br_value *value) {
    const char *pointer = br__buf_text(&reporter->pointer);
    const char *message = br__buf_text(&reporter->message);
    if (reporter->pointer.failed || reporter->message.failed)
        br__findings_add(&reporter->reading->findings, br_error_no_memory());
    else
        br__reading_problem(reporter->reading, value->offset, code, pointer, "%s", message);
}

static void add_problem(struct reporter *reporter, const struct br_fault *fault) {
    if (br__findings_full(&reporter->reading->findings)) {
        reporter->reading->findings.problem_count++;
        return;
    }
    struct br_place place = start_problem(reporter, fault->value);
    br__message_add(&reporter->message, fault, place, reporter->reading);
    const struct choice *choice = &reporter->choice;
    if (choice->keyword)
        br__buf_printf(&reporter->message, " (closest branch of %s: %zu of %zu)", choice->keyword,
                       choice->branch, choice->branch_count);
    finish_problem(reporter, BR_SCHEMA, fault->value);
}

/* The tag, if it alone rules out every branch that takes such a value. */
static const struct br_value *unknown_tag(const struct br_branch_filter *filter,
                                          const struct br_value *value) {
    const struct br_value *tag = filter->tag_key ? br__branch_filter_tag_of(filter, value) : NULL;
    for (const struct br_candidate *other = filter->untagged; tag && other; other = other->next)
        if (takes_type(other->node, value))
            return NULL;
    return tag && !br__branch_filter_tagged(filter, tag) ? tag : NULL;
}

static void report(struct br_fault_listener *listener, const struct br_fault *fault,
                   br_marks marks) {
    struct reporter *reporter = BR_CONTAINER(listener, struct reporter, listener);
    if (fault->kind != BR_FAULT_NO_BRANCH || br__message_covers_branches(fault)) {
        add_problem(reporter, fault);
        return;
    }
    const struct br_branch_filter *filter = ((const struct br_nodes *)fault->detail)->filter;
    const struct br_value *tag = unknown_tag(filter, fault->value);
    if (!tag) {
        report_closest(reporter, fault, marks);
        return;
    }
    add_problem(reporter, &(struct br_fault){BR_FAULT_TAG, fault->node, tag, filter});
    if (marks) /* there is no telling which properties the intended branch knows */
        memset(br__marks_at(reporter->run, marks), 1, fault->value->length);
}

static void report_halt(struct reporter *reporter) {
    const struct br_evaluation *run = reporter->run;
    if (run->halt == BR_HALT_MEMORY) {
        br__findings_add(&reporter->reading->findings, br_error_no_memory());
        return;
    }
    start_problem(reporter, run->halted_at);
    struct br_buf *out = &reporter->message;
    if (run->halt == BR_HALT_PATTERN)
        br__buf_printf(out, "matching the pattern %s goes beyond the limit of %d steps",
                       br__words_value(br__pattern_source(run->halted_by)).text, BR_PATTERN_STEPS);
    else if (run->halt == BR_HALT_STEPS)
        br__buf_add_text(out, "the schema's references multiply beyond the limit on steps");
    else
        br__buf_add_text(out, "the schema's references nest beyond the limit on depth");
    finish_problem(reporter, BR_TOO_LARGE, run->halted_at);
}

void br__explain(struct br_evaluation *run, const struct br_node *schema,
                 struct br_reading *reading) {
    struct reporter reporter = {
        .listener = {report, br__evaluation_serial(run)}, .run = run, .reading = reading};
    run->listener = &reporter.listener;
    if (!run->halt)
        br__evaluate_document(run, schema);
    run->listener = NULL;
    if (run->halt)
        report_halt(&reporter);
    br__buf_release(&reporter.pointer);
    br__buf_release(&reporter.message);
}
