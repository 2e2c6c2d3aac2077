/* Metrics of the residuals (prediction - target) of a regression model, in the target's units. */
#pragma once

#include "base/json.h"
#include "metrics/evaluation_set.h"

/* The means are NAN if no target is known. */
typedef struct {
    size_t example_count;
    double mean_squared_error;
    double root_mean_squared_error;
    double mean_absolute_error;
    double max_absolute_error;
    double max_relative_error; /* a fraction of the target */
    double bias;               /* the mean residual */
    double coverage;           /* the fraction within the prediction interval; NAN without one */
} lw_regression_metrics;

enum { LW_RELATIVE_ERROR_BIN_COUNT = 7 };

/* The distribution of the residuals of one numeric target. */
typedef struct {
    size_t example_count;
    double target_standard_deviation;
    /* The examples with a relative error of at most 1%, 2%, 5%, 10%, 20%, 50% and infinity */
    size_t cumulative_counts[LW_RELATIVE_ERROR_BIN_COUNT];
    double within_tolerance_fraction; /* NAN without a tolerance */
} lw_error_distribution;

/* Computes the metrics over the outputs from `first_output` up to, but without, `end_output`.
 * Unknown targets are skipped. */
lw_regression_metrics lw_compute_regression_metrics(const lw_inference_model *model,
                                                    lw_evaluation_set set, size_t first_output,
                                                    size_t end_output);
/* Returns a new object; NULL if out of memory. */
json_t *lw_serialize_regression_metrics(lw_regression_metrics metrics);

/* `tolerance` is the full width of the tolerance zone in the target's units, or NAN. */
lw_error_distribution lw_compute_error_distribution(const lw_inference_model *model,
                                                    lw_evaluation_set set, double tolerance);
/* Adds the members of `distribution` to `*object`, as lw_json_set does. */
void lw_serialize_error_distribution(const lw_error_distribution *distribution, json_t **object);
