#include "methods/time_series/arma.h"

#include "numerics/lbfgs.h"
#include "numerics/linear_algebra.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PARAMETER_COUNT = 2 * LW_ARMA_MAX_ORDER + 1,
    MAX_ITERATIONS = 80,
    IMPULSE_RESPONSE_LENGTH = 4000
};

typedef struct {
    lw_arma *model;
    const lw_series_segments *series;
    size_t burn_in_count;
    double series_mean;
    double series_deviation;
    double *innovations; /* by value, after LW_ARMA_MAX_ORDER of padding */
    double scored_count;
} arma_fit;

/* Maps unconstrained `parameters`, as partial autocorrelations, to the `coefficients` of a stable
 * polynomial (Monahan, 1984), times `sign`. */
static void compute_stable_coefficients(const double *parameters, size_t order, double sign,
                                        double *coefficients) {
    double previous[LW_ARMA_MAX_ORDER] = {0};
    for (size_t k = 0; k < order; k++) {
        double partial_autocorrelation = 0.999 * tanh(parameters[k]);
        for (size_t i = 0; i < k; i++)
            coefficients[i] = previous[i] - partial_autocorrelation * previous[k - 1 - i];
        coefficients[k] = partial_autocorrelation;
        memcpy(previous, coefficients, (k + 1) * sizeof *previous);
    }
    for (size_t i = 0; i < order; i++)
        coefficients[i] *= sign;
}

/* Sets the model from `parameters`, and returns the logarithm of its mean squared innovation. */
static double compute_log_variance(arma_fit *fit, const double *parameters) {
    lw_arma *model = fit->model;
    const lw_series_segments *series = fit->series;
    compute_stable_coefficients(parameters, model->ar_order, 1, model->ar);
    compute_stable_coefficients(parameters + model->ar_order, model->ma_order, -1, model->ma);
    model->mean = model->has_mean
                      ? fit->series_mean +
                            fit->series_deviation * parameters[model->ar_order + model->ma_order]
                      : 0;
    double intercept = model->mean;
    for (size_t i = 0; i < model->ar_order; i++)
        intercept -= model->ar[i] * model->mean;
    const double *x = series->values;
    double *innovations = fit->innovations + LW_ARMA_MAX_ORDER;
    double sum_of_squares = 0;
    fit->scored_count = 0;
    for (size_t segment = 0, start = 0; segment < series->segment_count;
         start = series->end_offsets[segment++]) {
        size_t end = series->end_offsets[segment];
        size_t first_predicted = lw_min(end, start + model->ar_order);
        memset(innovations + first_predicted - LW_ARMA_MAX_ORDER, 0,
               LW_ARMA_MAX_ORDER * sizeof *innovations);
        for (size_t t = first_predicted; t < end; t++) {
            double innovation = x[t] - intercept;
            for (size_t i = 0; i < model->ar_order; i++)
                innovation -= model->ar[i] * x[t - 1 - i];
            for (size_t i = model->ma_order; i--;)
                innovation -= model->ma[i] * (innovations + t)[-1 - (ptrdiff_t)i];
            innovations[t] = innovation;
            sum_of_squares += t >= start + fit->burn_in_count ? innovation * innovation : 0;
        }
        fit->scored_count += (double)(end - lw_min(end, start + fit->burn_in_count));
    }
    return log(sum_of_squares / fmax(fit->scored_count, 1) +
               1e-14 * fit->series_deviation * fit->series_deviation + 1e-300);
}

static size_t count_parameters(const lw_arma *model) {
    return model->ar_order + model->ma_order + model->has_mean;
}

/* The gradient is estimated by forward differences. */
static double compute_loss(void *user_data, const double *parameters, double *gradient) {
    const double step_size = 1e-7;
    arma_fit *fit = user_data;
    size_t parameter_count = count_parameters(fit->model);
    double perturbed[MAX_PARAMETER_COUNT] = {0};
    double loss = compute_log_variance(fit, parameters);
    for (size_t i = 0; i < parameter_count; i++) {
        memcpy(perturbed, parameters, parameter_count * sizeof *parameters);
        perturbed[i] += step_size;
        gradient[i] = (compute_log_variance(fit, perturbed) - loss) / step_size;
    }
    return loss;
}

void lw_arma_fit(lw_arma *model, const lw_series_segments *series, size_t burn_in_count) {
    size_t value_count = lw_series_segments_count_values(series);
    LW_OWNED double *innovations =
        lw_alloc_zeroed(value_count + LW_ARMA_MAX_ORDER, sizeof *innovations);
    arma_fit fit = {.model = model,
                    .series = series,
                    .burn_in_count = lw_max(burn_in_count, model->ar_order),
                    .innovations = innovations};
    for (size_t t = 0; t < value_count; t++)
        fit.series_mean += series->values[t] / (double)value_count;
    double variance = 0;
    for (size_t t = 0; t < value_count; t++)
        variance += pow(series->values[t] - fit.series_mean, 2) / (double)value_count;
    fit.series_deviation = sqrt(variance);
    double parameters[MAX_PARAMETER_COUNT] = {0};
    model->aicc = NAN;
    if (!innovations ||
        !lw_minimize_objective(compute_loss, &fit, count_parameters(model), parameters,
                               MAX_ITERATIONS, 0.01 / (double)value_count))
        return;
    double log_variance = compute_log_variance(&fit, parameters);
    double n = fit.scored_count;
    double k = (double)count_parameters(model) + 1; /* with the variance */
    model->aicc = n > k + 1 ? n * log_variance + 2 * k * n / (n - k - 1) : INFINITY;
}

lw_status lw_arma_compute_predictor(const lw_arma *model, size_t lag_count, size_t horizon,
                                    double *weights, lw_error *error) {
    size_t autocovariance_count = lag_count + horizon;
    size_t response_length = IMPULSE_RESPONSE_LENGTH + autocovariance_count;
    LW_OWNED double *response =
        lw_alloc_zeroed(response_length + autocovariance_count, sizeof *response);
    LW_OWNED double *covariances = lw_alloc_zeroed(lag_count, lag_count * sizeof *covariances);
    if (!response || !covariances)
        return lw_fail_out_of_memory(error);
    for (size_t t = 0; t < response_length; t++) {
        response[t] = !t ? 1 : t <= model->ma_order ? model->ma[t - 1] : 0;
        for (size_t i = 0; i < lw_min(t, model->ar_order); i++)
            response[t] += model->ar[i] * response[t - 1 - i];
        response[t] = fabs(response[t]) < 1e-100 ? 0 : response[t];
    }
    double *autocovariances = response + response_length;
    for (size_t lag = 0; lag < autocovariance_count; lag++)
        for (size_t t = 0; t + lag < response_length; t++)
            autocovariances[lag] += response[t] * response[t + lag];
    for (size_t i = 0; i < lag_count; i++) {
        for (size_t j = 0; j < lag_count; j++)
            covariances[i * lag_count + j] = autocovariances[i > j ? i - j : j - i];
        for (size_t step = 0; step < horizon; step++)
            weights[step * lag_count + i] = autocovariances[step + 1 + i];
    }
    return lag_count ? lw_cholesky_solve(lag_count, covariances, horizon, weights, error) : LW_OK;
}

static double compute_kpss_statistic(const double *x, size_t value_count) {
    double mean = 0;
    for (size_t t = 0; t < value_count; t++)
        mean += x[t] / (double)value_count;
    double partial_sum = 0;
    double sum_of_squares = 0;
    for (size_t t = 0; t < value_count; t++) {
        partial_sum += x[t] - mean;
        sum_of_squares += partial_sum * partial_sum;
    }
    size_t max_lag = (size_t)(4 * pow((double)value_count / 100, 0.25));
    double long_run_variance = 0; /* with Bartlett weights, times value_count */
    for (size_t lag = 0; lag <= max_lag; lag++)
        for (size_t t = lag; t < value_count; t++)
            long_run_variance += (lag ? 2 : 1) * (1 - (double)lag / (double)(max_lag + 1)) *
                                 (x[t] - mean) * (x[t - lag] - mean);
    return sum_of_squares / (double)value_count / long_run_variance;
}

bool lw_kpss_rejects_stationarity(const lw_series_segments *series, bool is_strict) {
    double critical_value = is_strict ? 0.739 : 0.463;
    size_t rejected_count = 0;
    for (size_t segment = 0, start = 0; segment < series->segment_count;
         start = series->end_offsets[segment++]) {
        size_t length = series->end_offsets[segment] - start;
        if (compute_kpss_statistic(series->values + start, length) > critical_value)
            rejected_count += length;
    }
    return 2 * rejected_count > lw_series_segments_count_values(series);
}
