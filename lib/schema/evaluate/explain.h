/* The second pass, over a value that has failed: it finds every problem and reports it. */
#ifndef BR_SCHEMA_EVALUATE_EXPLAIN_H
#define BR_SCHEMA_EVALUATE_EXPLAIN_H

#include "format/reading.h"
#include "schema/evaluate/evaluate.h"

/** Adds at least one problem for the value that `run` began on and has refused or halted at. */
void br__explain(struct br_evaluation *run, const struct br_node *schema,
                 struct br_reading *reading);

#endif
