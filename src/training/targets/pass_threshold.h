/* Fits the threshold on the pass score that bounds the escape rate. See docs/verdicts.md. */
#pragma once

#include "metrics/verdict_metrics.h"
#include "training/validation_run.h"

/* The out-of-fold verdict metrics at several values of --max-escape. */
typedef struct {
    lw_verdict_metrics points[7];
} lw_threshold_trade_off;

/* Sets the pass threshold and calibration of run->model, which must have a conforming class. `set`
 * has the calibrated probabilities of the run's validation examples. Writes for each of its rows
 * the pass score to `pass_scores`, and to `passed` whether it exceeds a threshold that was fitted
 * without its fold. Adds both arrays and the invalid counts to `set`. */
lw_status lw_fit_pass_threshold(lw_validation_run *run, lw_evaluation_set *set, double *pass_scores,
                                bool *passed, lw_threshold_trade_off *trade_off, lw_error *error);
