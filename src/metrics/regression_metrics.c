#include "metrics/regression_metrics.h"

static const double bin_upper_bounds[LW_RELATIVE_ERROR_BIN_COUNT] = {0.01, 0.02, 0.05,    0.1,
                                                                     0.2,  0.5,  INFINITY};
enum { FIVE_PERCENT_BIN = 2, TEN_PERCENT_BIN = 3 };

lw_regression_metrics lw_compute_regression_metrics(const lw_inference_model *model,
                                                    lw_evaluation_set set, size_t first_output,
                                                    size_t end_output) {
    const double *half_widths = model->scale.half_widths;
    double residual_count = 0;
    double sum = 0;
    double absolute_sum = 0;
    double squared_sum = 0;
    double max_absolute_error = 0;
    double max_relative_error = 0;
    double covered_count = 0;
    for (size_t row = 0; row < set.example_indices.count; row++) {
        for (size_t output = first_output; output < end_output; output++) {
            lw_value_pair pair = lw_get_value_pair(model, set, row, output);
            double residual = pair.predicted - pair.target;
            if (isnan(residual))
                continue;
            residual_count++;
            sum += residual;
            absolute_sum += fabs(residual);
            squared_sum += residual * residual;
            max_absolute_error = fmax(max_absolute_error, fabs(residual));
            max_relative_error = fmax(max_relative_error, fabs(residual / pair.target));
            covered_count += half_widths ? (double)(fabs(residual) <= half_widths[output]) : NAN;
        }
    }
    return (lw_regression_metrics){.example_count = set.example_indices.count,
                                   .mean_squared_error = squared_sum / residual_count,
                                   .root_mean_squared_error = sqrt(squared_sum / residual_count),
                                   .mean_absolute_error = absolute_sum / residual_count,
                                   .max_absolute_error =
                                       residual_count > 0 ? max_absolute_error : NAN,
                                   .max_relative_error = max_relative_error,
                                   .bias = sum / residual_count,
                                   .coverage = covered_count / residual_count};
}

json_t *lw_serialize_regression_metrics(lw_regression_metrics metrics) {
    json_t *object = json_pack("{so}", "examples", lw_json_create_size(metrics.example_count));
    lw_json_set(&object, "error", lw_json_create_number(metrics.root_mean_squared_error));
    lw_json_set(&object, "rmse", lw_json_create_number(metrics.root_mean_squared_error));
    lw_json_set(&object, "mse", lw_json_create_number(metrics.mean_squared_error));
    lw_json_set(&object, "mae", lw_json_create_number(metrics.mean_absolute_error));
    lw_json_set(&object, "largest", lw_json_create_number(metrics.max_absolute_error));
    lw_json_set(&object, "largest_relative", lw_json_create_number(metrics.max_relative_error));
    lw_json_set(&object, "bias", lw_json_create_number(metrics.bias));
    lw_json_set(&object, "coverage", lw_json_create_number(metrics.coverage));
    return object;
}

lw_error_distribution lw_compute_error_distribution(const lw_inference_model *model,
                                                    lw_evaluation_set set, double tolerance) {
    lw_error_distribution distribution = {.example_count = set.example_indices.count};
    double example_count = (double)distribution.example_count;
    double within_tolerance_count = 0;
    double mean = 0;
    double squared_deviation_sum = 0; /* by Welford's algorithm */
    for (size_t row = 0; row < distribution.example_count; row++) {
        lw_value_pair pair = lw_get_value_pair(model, set, row, 0);
        double absolute_error = fabs(pair.predicted - pair.target);
        for (size_t bin = 0; bin < LW_RELATIVE_ERROR_BIN_COUNT; bin++)
            distribution.cumulative_counts[bin] +=
                !(absolute_error > bin_upper_bounds[bin] * fabs(pair.target));
        within_tolerance_count += absolute_error <= tolerance / 2;
        double deviation = pair.target - mean;
        mean += deviation / (double)(row + 1);
        squared_deviation_sum += deviation * (pair.target - mean);
    }
    distribution.target_standard_deviation = sqrt(squared_deviation_sum / example_count);
    distribution.within_tolerance_fraction =
        isnan(tolerance) ? NAN : within_tolerance_count / example_count;
    return distribution;
}

void lw_serialize_error_distribution(const lw_error_distribution *distribution, json_t **object) {
    const size_t *counts = distribution->cumulative_counts;
    double example_count = (double)distribution->example_count;
    json_t *histogram = json_array();
    for (size_t bin = 0; bin < LW_RELATIVE_ERROR_BIN_COUNT; bin++)
        lw_json_append(&histogram,
                       json_pack("{sf so so}", "from", bin ? bin_upper_bounds[bin - 1] : 0, "to",
                                 lw_json_create_number(bin_upper_bounds[bin]), "examples",
                                 lw_json_create_size(counts[bin] - (bin ? counts[bin - 1] : 0))));
    lw_json_set(object, "spread", lw_json_create_number(distribution->target_standard_deviation));
    lw_json_set(object, "within_5_percent",
                lw_json_create_number((double)counts[FIVE_PERCENT_BIN] / example_count));
    lw_json_set(object, "within_10_percent",
                lw_json_create_number((double)counts[TEN_PERCENT_BIN] / example_count));
    lw_json_set(object, "within_tolerance",
                lw_json_create_number(distribution->within_tolerance_fraction));
    lw_json_set(object, "relative_errors", histogram);
}
