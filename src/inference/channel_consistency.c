#include "inference/channel_consistency.h"

#include <math.h>

double lw_compute_consistency_residual(const double *coefficients, size_t channel_count,
                                       const double *means) {
    double sum = coefficients[channel_count];
    for (size_t channel = 0; channel < channel_count; channel++)
        sum += coefficients[channel] * means[channel];
    return fabs(sum);
}

double lw_compute_consistency_ratio(const lw_schema *schema, size_t input_index,
                                    const double *means) {
    const double *coefficients = schema->inputs[input_index].consistency_coefficients;
    size_t channel_count = schema->input_count;
    if (!coefficients || channel_count > LW_MAX_CONSISTENCY_CHANNELS)
        return 0;
    return lw_compute_consistency_residual(coefficients, channel_count, means) /
           coefficients[channel_count + 1];
}
