#include "journal/decision.h"

static enum br_fate decide_doubtful(const struct br_past *past, const struct br_policy *policy) {
    if (policy->resend)
        return BR_FATE_RUN_IN_DOUBT;
    if (policy->repeats_safely && !past->missed_expectation)
        return BR_FATE_RUN_IN_DOUBT;
    return BR_FATE_UNCONFIRMED;
}

enum br_fate br__decide(const struct br_past *past, const struct br_policy *policy) {
    if (past->verdict == BR_NO_VERDICT || past->has_changed)
        return BR_FATE_RUN;
    if (past->has_arrived)
        return BR_FATE_FINISH_MOVE;
    if (br__verdict_is_doubtful(past->verdict))
        return decide_doubtful(past, policy);
    if (past->verdict == BR_GOOD && !past->result_is_gone)
        return BR_FATE_CARRY_OVER;
    return BR_FATE_RUN;
}
