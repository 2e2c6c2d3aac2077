/* The escape and false reject rates of pass/fail verdicts. */
#pragma once

#include "metrics/evaluation_set.h"
#include "metrics/proportion.h"

typedef struct {
    double threshold;            /* on the pass score */
    double max_escape_rate;      /* for which the threshold was set */
    lw_proportion escapes;       /* nonconforming parts that passed */
    lw_proportion false_rejects; /* conforming parts that did not pass */
} lw_verdict_metrics;

/* Counts the verdicts in set.passed, given the conforming class `ok_class`. The caller sets the
 * result's `threshold` and `max_escape_rate`. */
lw_verdict_metrics lw_compute_verdict_metrics(lw_evaluation_set set, size_t ok_class);
/* Returns how many nonconforming parts, without an escape, bring the upper bound of the Wilson
 * interval down to `max_escape_rate`. */
size_t lw_compute_required_sample_size(double max_escape_rate);
/* Returns a new object; NULL if out of memory. */
json_t *lw_serialize_verdict_metrics(const lw_verdict_metrics *metrics);
