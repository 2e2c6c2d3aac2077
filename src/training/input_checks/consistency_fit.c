#include "training/input_checks/consistency_fit.h"

#include "base/memory.h"
#include "base/statistics.h"
#include "inference/channel_consistency.h"
#include "numerics/linear_algebra.h"

/* The limit is this multiple of this quantile of the absolute residuals in training. */
static const double limit_factor = 3;
static const double residual_quantile = 0.98;

/* A row of the inverse covariance gives the residual of predicting one channel from the others. */
static lw_status invert_covariance(const lw_schema *schema, const double *means, size_t curve_count,
                                   double *centers, double *inverse, lw_error *error) {
    size_t channel_count = schema->input_count;
    LW_OWNED double *covariance =
        lw_alloc_zeroed(channel_count * channel_count, sizeof *covariance);
    if (!covariance)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < curve_count * channel_count; i++)
        centers[i % channel_count] += means[i] / (double)curve_count;
    for (const double *row = means; row < means + curve_count * channel_count; row += channel_count)
        for (size_t i = 0; i < channel_count; i++)
            for (size_t j = 0; j < channel_count; j++)
                covariance[i * channel_count + j] +=
                    (row[i] - centers[i]) * (row[j] - centers[j]) / (double)curve_count;
    for (size_t i = 0; i < channel_count; i++) {
        double range = schema->inputs[i].max - schema->inputs[i].min;
        covariance[i * channel_count + i] += range > 0 ? 1e-10 * range * range : 1;
        inverse[i * channel_count + i] = 1;
    }
    return lw_cholesky_solve(channel_count, covariance, channel_count, inverse, error);
}

lw_status lw_fit_channel_consistency(lw_schema *schema, const lw_examples *examples,
                                     lw_indices indices, lw_error *error) {
    size_t channel_count = schema->input_count;
    if (channel_count < 2 || channel_count > LW_MAX_CONSISTENCY_CHANNELS ||
        indices.count < 5 * channel_count)
        return LW_OK;
    LW_OWNED double *means = lw_alloc_zeroed(indices.count, channel_count * sizeof *means);
    LW_OWNED double *residuals = lw_alloc_zeroed(indices.count, sizeof *residuals);
    LW_OWNED double *inverse = lw_alloc_zeroed(channel_count * channel_count, sizeof *inverse);
    double centers[LW_MAX_CONSISTENCY_CHANNELS] = {0};
    if (!means || !residuals || !inverse)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < indices.count * channel_count; i++) {
        const lw_curve *curve = &examples->curves[indices.indices[i / channel_count]];
        means[i] =
            lw_summarize_channel(lw_curve_get_channel(curve, i % channel_count), curve->step_count)
                .mean;
    }
    LW_TRY(invert_covariance(schema, means, indices.count, centers, inverse, error));
    for (size_t input = 0; input < channel_count; input++) {
        double range = schema->inputs[input].max - schema->inputs[input].min;
        if (range == 0)
            continue;
        double *coefficients = lw_alloc_zeroed(channel_count + 2, sizeof *coefficients);
        if (!coefficients)
            return lw_fail_out_of_memory(error);
        schema->inputs[input].consistency_coefficients = coefficients;
        for (size_t i = 0; i < channel_count; i++) {
            coefficients[i] =
                inverse[input * channel_count + i] / inverse[input * channel_count + input];
            coefficients[channel_count] -= coefficients[i] * centers[i];
        }
        for (size_t i = 0; i < indices.count; i++)
            residuals[i] = lw_compute_consistency_residual(coefficients, channel_count,
                                                           means + i * channel_count);
        coefficients[channel_count + 1] =
            fmax(limit_factor * lw_compute_quantile(residuals, indices.count, residual_quantile),
                 1e-4 * range);
    }
    return LW_OK;
}
