#include "step/step.h"

static bool applies(const struct br_plan *plan) {
    (void)plan;
    return false;
}

const struct br_step_kind br__save_step = {.applies = applies};
