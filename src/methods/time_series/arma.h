/* ARMA models of stationary series, with the innovations e:
 * x[t] - mean = sum of ar[i] (x[t-1-i] - mean) + e[t] + sum of ma[i] e[t-1-i]. */
#pragma once

#include "base/status.h"

enum { LW_ARMA_MAX_ORDER = 8 };

/* Contiguous segments of one or more series, concatenated. */
typedef struct {
    double *values;
    size_t *end_offsets;  /* in `values`, by segment */
    size_t segment_count; /* at least 1 */
} lw_series_segments;

/* Returns the number of values in all the segments. */
static inline size_t lw_series_segments_count_values(const lw_series_segments *series) {
    return series->end_offsets[series->segment_count - 1];
}

typedef struct {
    size_t ar_order; /* p */
    size_t ma_order; /* q */
    bool has_mean;
    double ar[LW_ARMA_MAX_ORDER];
    double ma[LW_ARMA_MAX_ORDER];
    double mean;
    double aicc; /* the corrected Akaike information criterion; NAN if the fit ran out of memory */
} lw_arma;

/* Fits `model`, whose orders and has_mean are set, by conditional least squares within the
 * stationary and invertible models. The first `burn_in_count` values of each segment are not
 * scored, so that different orders can be compared. */
void lw_arma_fit(lw_arma *model, const lw_series_segments *series, size_t burn_in_count);
/* Writes the best linear predictor of each of the next `horizon` values from the last `lag_count`,
 * all minus the mean, to `weights`: [horizon][lag_count], the latest value first. */
lw_status lw_arma_compute_predictor(const lw_arma *model, size_t lag_count, size_t horizon,
                                    double *weights, lw_error *error);
/* Returns whether the KPSS test (Kwiatkowski, Phillips, Schmidt and Shin) rejects level
 * stationarity in segments that hold most of the values: at 5%, or at 1% if `is_strict`. */
bool lw_kpss_rejects_stationarity(const lw_series_segments *series, bool is_strict);
