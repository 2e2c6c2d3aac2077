/* A type 1 gauge study: bias, repeatability, Cg and Cgk for each repeated reference value. */
#pragma once

#include "base/json.h"
#include "metrics/evaluation_set.h"

enum { LW_MAX_GAUGE_REFERENCES = 50 };

/* All but the indices are in the target's units. T is the tolerance. */
typedef struct {
    double value;
    size_t example_count;
    double bias;               /* the mean residual */
    double standard_deviation; /* s, of the residuals; NAN for one example */
    double cg;                 /* 0.2 T / (6 s) */
    double cgk;                /* (0.1 T - |bias|) / (3 s) */
} lw_gauge_reference;

typedef struct {
    double tolerance;                                       /* may be NAN */
    lw_gauge_reference references[LW_MAX_GAUGE_REFERENCES]; /* by ascending value */
    size_t reference_count;
} lw_gauge_study;

/* Fills `study`. It has no references if the target has more than LW_MAX_GAUGE_REFERENCES distinct
 * values, or fewer than 2 examples a value on average. `tolerance` is the full width of the
 * tolerance zone, or NAN. */
lw_status lw_compute_gauge_study(const lw_inference_model *model, lw_evaluation_set set,
                                 double tolerance, lw_gauge_study *study, lw_error *error);
/* Adds the members of `study` to `*object`, as lw_json_set does. */
void lw_serialize_gauge_study(const lw_gauge_study *study, json_t **object);
