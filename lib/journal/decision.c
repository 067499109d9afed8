#include "journal/decision.h"

static enum br_fate decide_doubtful(const struct br_past *past, const struct br_policy *policy) {
    /* That shard would send it again too. */
    if (past->is_of_other_shard && !policy->overwrites)
        return BR_FATE_UNCONFIRMED;
    /* --resend is for the doubts that the user has seen, and not for those of this very run. */
    if (policy->resend && !past->is_of_this_run)
        return BR_FATE_RUN_IN_DOUBT;
    /* Only the very same request is safe to repeat, and a missed expectation would only recur. */
    if (policy->repeats_safely && br__is_same_request(past->likeness) && !past->missed_expectation)
        return BR_FATE_RUN_IN_DOUBT;
    return BR_FATE_UNCONFIRMED;
}

static bool is_new_work(const struct br_past *past, const struct br_policy *policy) {
    if (past->likeness == BR_KEY_CHANGED && policy->updates)
        return true;
    return policy->overwrites || policy->repeats == BR_REPEATS_SEND;
}

enum br_fate br__decide(const struct br_past *past, const struct br_policy *policy) {
    if (past->is_unsettled)
        return BR_FATE_HOLD_BACK;
    if (past->verdict == BR_NO_VERDICT || past->has_changed)
        return BR_FATE_RUN;
    if (past->has_arrived)
        return BR_FATE_FINISH_MOVE;
    if (past->verdict == BR_FAILED)
        return BR_FATE_RUN;
    if (past->likeness != BR_SAME_ITEM && is_new_work(past, policy))
        return BR_FATE_RUN;
    bool may_skip = policy->repeats == BR_REPEATS_SKIP && !past->has_other_values;
    if (past->likeness != BR_SAME_ITEM && !may_skip)
        return BR_FATE_DUPLICATE;
    if (br__verdict_is_doubtful(past->verdict))
        return decide_doubtful(past, policy);
    return past->result_is_gone ? BR_FATE_RUN : BR_FATE_CARRY_OVER;
}
