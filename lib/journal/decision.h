/* Whether an item runs again. Every rule for that is here, and nothing here touches the world. */
#ifndef BR_JOURNAL_DECISION_H
#define BR_JOURNAL_DECISION_H

#include "journal/index.h"

/** What the journal and the disk show of an item. */
struct br_past {
    enum br_verdict verdict;
    bool has_changed;        /**< Its size, time or checksum is not the one that was judged. */
    bool missed_expectation; /**< Of a doubtful one: the server did answer. */
    bool has_arrived;        /**< A move that was cut short has left a whole copy. */
    bool result_is_gone;     /**< Its download is missing, or it lacks a check that is now due. */
};

struct br_policy {
    bool resend;         /**< Doubtful items are to be sent again. */
    bool repeats_safely; /**< Sending an item twice does no harm. */
};

enum br_fate {
    BR_FATE_RUN,
    BR_FATE_RUN_IN_DOUBT, /**< A server may have it already, whatever this run gets to hear. */
    BR_FATE_CARRY_OVER,
    BR_FATE_FINISH_MOVE, /**< Only the original is left to be removed. */
    BR_FATE_UNCONFIRMED, /**< It fails as before, and is not sent. */
};

enum br_fate br__decide(const struct br_past *past, const struct br_policy *policy);

#endif
