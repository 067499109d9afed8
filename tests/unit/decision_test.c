#include "journal/decision.h"
#include "support/test.h"

static const struct {
    const char *why;
    struct br_past past;
    struct br_policy policy;
    enum br_fate fate;
} cases[] = {
    {"a new item runs", {BR_NO_VERDICT}, {0}, BR_FATE_RUN},
    {"a good one stays done", {BR_GOOD}, {0}, BR_FATE_CARRY_OVER},
    {"--resend leaves a good one alone", {BR_GOOD}, {.resend = true}, BR_FATE_CARRY_OVER},
    {"a failed one runs again", {BR_FAILED}, {0}, BR_FATE_RUN},
    {"a changed file is another item", {BR_GOOD, .has_changed = true}, {0}, BR_FATE_RUN},
    {"also if the old one was doubtful", {BR_IN_DOUBT, .has_changed = true}, {0}, BR_FATE_RUN},
    {"a lost download is fetched again", {BR_GOOD, .result_is_gone = true}, {0}, BR_FATE_RUN},
    {"a cut move is finished", {BR_GOOD, .has_arrived = true}, {0}, BR_FATE_FINISH_MOVE},
    {"that of a failed file too", {BR_FAILED, .has_arrived = true}, {0}, BR_FATE_FINISH_MOVE},
    {"a changed file is never removed",
     {BR_GOOD, .has_changed = true, .has_arrived = true},
     {0},
     BR_FATE_RUN},
    {"doubt is not sent again", {BR_IN_DOUBT}, {0}, BR_FATE_UNCONFIRMED},
    {"nor what a crash cut short", {BR_SENDING}, {0}, BR_FATE_UNCONFIRMED},
    {"unless that is asked for", {BR_SENDING}, {.resend = true}, BR_FATE_RUN_IN_DOUBT},
    {"but not twice in one run",
     {BR_IN_DOUBT, .is_of_this_run = true},
     {.resend = true},
     BR_FATE_UNCONFIRMED},
    {"nor by two shards",
     {BR_IN_DOUBT, .is_of_other_shard = true},
     {.resend = true},
     BR_FATE_UNCONFIRMED},
    {"what another shard is sending waits",
     {BR_GOOD, .is_unsettled = true},
     {0},
     BR_FATE_HOLD_BACK},
    {"doubt is repeated where that does no harm",
     {BR_IN_DOUBT},
     {.repeats_safely = true},
     BR_FATE_RUN_IN_DOUBT},
    {"an answer that was not the expected one would only come again",
     {BR_IN_DOUBT, .missed_expectation = true},
     {.repeats_safely = true},
     BR_FATE_UNCONFIRMED},
    {"but --resend sends that too",
     {BR_IN_DOUBT, .missed_expectation = true},
     {.resend = true},
     BR_FATE_RUN_IN_DOUBT},
    {"an equal item of another delivery may be a new event",
     {BR_GOOD, BR_SAME_ELSEWHERE},
     {0},
     BR_FATE_DUPLICATE},
    {"--resend does not settle that",
     {BR_IN_DOUBT, BR_SAME_ELSEWHERE},
     {.resend = true},
     BR_FATE_DUPLICATE},
    {"--repeats skip does",
     {BR_GOOD, BR_SAME_ELSEWHERE},
     {.repeats = BR_REPEATS_SKIP},
     BR_FATE_CARRY_OVER},
    {"and keeps a doubt",
     {BR_SENDING, BR_SAME_ELSEWHERE},
     {.repeats = BR_REPEATS_SKIP},
     BR_FATE_UNCONFIRMED},
    {"--repeats send sends it", {BR_GOOD, BR_ALIKE}, {.repeats = BR_REPEATS_SEND}, BR_FATE_RUN},
    {"but not within its own delivery",
     {BR_GOOD},
     {.repeats = BR_REPEATS_SEND},
     BR_FATE_CARRY_OVER},
    {"one that was refused elsewhere is no duplicate",
     {BR_FAILED, BR_SAME_ELSEWHERE},
     {0},
     BR_FATE_RUN},
    {"a POST cannot change what a key stands for",
     {BR_GOOD, BR_KEY_CHANGED},
     {0},
     BR_FATE_DUPLICATE},
    {"any other method can", {BR_GOOD, BR_KEY_CHANGED}, {.updates = true}, BR_FATE_RUN},
    {"a PUT is never a duplicate",
     {BR_GOOD, BR_ALIKE},
     {.updates = true, .overwrites = true},
     BR_FATE_RUN},
};

START_TEST(each_past_has_its_fate) {
    enum br_fate fate = br__decide(&cases[_i].past, &cases[_i].policy);
    ck_assert_msg(fate == cases[_i].fate, "%s: got fate %d", cases[_i].why, fate);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, each_past_has_its_fate, cases);
}
