#include "step/step.h"

static bool is_wanted(const struct br_route_step *step, const struct br_item *item) {
    bool is_done = item->carried && !step->kind->takes_carried;
    if (step->kind->after_verdict ? item->came_second : is_done)
        return false;
    return step->kind->wants ? step->kind->wants(step->settings, item) : !item->outcome.error;
}

unsigned br__route_next(const struct br_route *route, const struct br_item *item) {
    unsigned next = item->steps_passed;
    while (next < route->count && !is_wanted(&route->steps[next], item))
        next++;
    return next;
}

static bool has_verdict(const struct br_route *route, const struct br_item *item) {
    if (item->outcome.error)
        return true;
    unsigned next = br__route_next(route, item);
    return next == route->count ||
           (route->has_one_winner && route->steps[next].kind->after_verdict);
}

void br__route_count(const struct br_route *route, struct br_item *item, struct br_tally *tally) {
    if (item->counted || !has_verdict(route, item))
        return;
    item->counted = true;
    item->came_second = route->has_one_winner && tally->decision != BR_UNDECIDED;
    /* An earlier run's failure must not use up this one's allowance. */
    if (!item->carried || !item->outcome.error)
        br_tally_count(tally, !item->outcome.error);
}
