#include "report/timeline.h"

static void widen(struct br_timeline *timeline) {
    struct br_timeline wider = {.width_bits = timeline->width_bits + 1};
    for (size_t span = 0; span < BR_TIMELINE_SPANS; span++)
        for (size_t failed = 0; failed < 2; failed++)
            wider.ended[span / 2][failed] += timeline->ended[span][failed];
    *timeline = wider;
}

void br__timeline_add(struct br_timeline *timeline, uint64_t elapsed_us, bool failed) {
    while (elapsed_us >> timeline->width_bits >= BR_TIMELINE_SPANS)
        widen(timeline);
    timeline->ended[elapsed_us >> timeline->width_bits][failed]++;
}
