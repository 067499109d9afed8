/* Whether an item runs again. Every rule for that is here, and nothing here touches the world. */
#ifndef BR_JOURNAL_DECISION_H
#define BR_JOURNAL_DECISION_H

#include "config/settings.h"
#include "journal/index.h"

/** How an item relates to the entry that was found for it. Only posts know any but the first. */
enum br_likeness {
    BR_SAME_ITEM,      /**< In a continuing delivery, or with the values last sent for its key. */
    BR_SAME_ELSEWHERE, /**< An equal item of another delivery. */
    BR_ALIKE,          /**< Spelled otherwise, or sent with another method, body or headers. */
    BR_KEY_CHANGED,    /**< Its key was last sent with other values. */
};

static inline bool br__is_same_request(enum br_likeness likeness) {
    return likeness == BR_SAME_ITEM || likeness == BR_SAME_ELSEWHERE;
}

/** What the journal and the disk show of an item. */
struct br_past {
    enum br_verdict verdict;
    enum br_likeness likeness;
    bool has_changed;        /**< It is not what was judged, or the server has had another since. */
    bool has_other_values;   /**< Only the key is the same, so the server lacks what it says. */
    bool missed_expectation; /**< Of a doubtful one: the server did answer. */
    bool has_arrived;        /**< A move that was cut short has left a whole copy. */
    bool result_is_gone;     /**< What it made is missing, or it lacks a check that is now due. */
    bool is_of_this_run;     /**< This run has sent it, or has reported it, already. */
    bool is_of_other_shard;
    bool is_unsettled; /**< Another shard has taken it up, and has no outcome yet. */
};

enum br_fate {
    BR_FATE_RUN,
    BR_FATE_RUN_IN_DOUBT, /**< A server may have it already, whatever this run gets to hear. */
    BR_FATE_CARRY_OVER,
    BR_FATE_FINISH_MOVE, /**< Only the original is left to be removed. */
    BR_FATE_UNCONFIRMED, /**< It fails as before, and is not sent. */
    BR_FATE_DUPLICATE,
    BR_FATE_HOLD_BACK, /**< It fails for now, and a later run decides. */
};

enum br_fate br__decide(const struct br_past *past, const struct br_policy *policy);

#endif
