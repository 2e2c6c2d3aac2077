/* Ridge regression on standardized features, with the penalty selected by cross-validation. */
#pragma once

#include "methods/method.h"

/* Ridge regression on the job's features; `arx` is its name for time series. Neither has options.
 */
extern const lw_method lw_method_ridge, lw_method_arx;

/* A fitted regression. Zero it before the fit, except for primary_feature_count. */
typedef struct {
    /* Input. If nonzero, the features after so many get a heavier penalty, which is tuned too. */
    size_t primary_feature_count;
    double secondary_feature_scale;  /* the factor on those features, in (0, 1] */
    double *weights;                 /* [output][feature], for the unstandardized features */
    double *bias;                    /* [output], within the allocation of `weights` */
    double penalty;                  /* per example */
    double validation_squared_error; /* summed over the folds */
} lw_ridge;

/* Fits `ridge` to the features `x` and the targets `y`, which have one row per training example of
 * `request`. Leaves `x` standardized and `y` centered. */
lw_status lw_ridge_fit(const lw_fit_request *request, lw_matrix *x, lw_matrix *y, lw_ridge *ridge,
                       lw_error *error);
/* Frees the weights and the bias of `ridge`. */
void lw_ridge_free(lw_ridge *ridge);
/* Returns LW_BAD_DATA, with the message for a system that is singular at the given `penalty`. */
lw_status lw_fail_singular_ridge(size_t feature_count, double penalty, lw_error *error);
