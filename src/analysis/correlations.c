#include "analysis/correlations.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <string.h>

/* With more channels, only their correlations with the target are computed. */
enum { MAX_PAIRWISE_CHANNELS = 100 };

/* Sets `is_axis` for each input in the comma-separated `names`. */
static lw_status find_magnitude_axes(const lw_schema *schema, const char *names, bool *is_axis,
                                     lw_error *error) {
    for (names += strspn(names, ","); *names; names += strspn(names, ",")) {
        size_t length = strcspn(names, ",");
        LW_OWNED char *name = lw_copy_prefix(names, length);
        if (!name)
            return lw_fail_out_of_memory(error);
        size_t channel = lw_schema_find_input(schema, name);
        if (channel == LW_NONE)
            return lw_fail(error, LW_BAD_CALL,
                           "--magnitude names '%s', which is not an input column%s", name,
                           lw_schema_format_suggestion(schema, name).text);
        is_axis[channel] = true;
        names += length;
    }
    return LW_OK;
}

static double compute_mean_magnitude(const lw_curve *curve, size_t channel_count,
                                     const bool *is_axis) {
    double sum = 0;
    double valid_count = 0;
    for (size_t step = 0; step < curve->step_count; step++) {
        double squared_norm = 0;
        for (size_t channel = 0; channel < channel_count; channel++)
            squared_norm +=
                is_axis[channel] ? pow(lw_curve_get_channel(curve, channel)[step], 2) : 0;
        double magnitude = sqrt(squared_norm);
        if (lw_is_valid_sample(magnitude)) {
            sum += magnitude;
            valid_count++;
        }
    }
    return sum / valid_count;
}

lw_status lw_describe_correlations(const lw_schema *schema, const lw_examples *examples,
                                   const char *magnitude_columns, json_t **document,
                                   lw_error *error) {
    size_t channel_count = schema->input_count;
    size_t example_count = examples->count;
    size_t variable_count = channel_count + (magnitude_columns != NULL);
    LW_OWNED double *means = lw_alloc_zeroed(variable_count, example_count * sizeof *means);
    LW_OWNED bool *is_axis = lw_alloc_zeroed(channel_count, sizeof *is_axis);
    if (!means || !is_axis)
        return lw_fail_out_of_memory(error);
    if (magnitude_columns)
        LW_TRY(find_magnitude_axes(schema, magnitude_columns, is_axis, error));
    for (size_t i = 0; i < example_count; i++) {
        const lw_curve *curve = &examples->curves[i];
        for (size_t channel = 0; channel < channel_count; channel++) {
            lw_channel_summary summary =
                lw_summarize_channel(lw_curve_get_channel(curve, channel), curve->step_count);
            means[channel * example_count + i] =
                summary.missing_count < curve->step_count ? summary.mean : NAN;
        }
        if (magnitude_columns)
            means[channel_count * example_count + i] =
                compute_mean_magnitude(curve, channel_count, is_axis);
    }
    json_t *correlations = json_array();
    for (size_t row = 0; row < variable_count; row++) {
        const double *values = means + row * example_count;
        json_t *pairwise = json_array();
        for (size_t column = 0; variable_count <= MAX_PAIRWISE_CHANNELS && column < variable_count;
             column++)
            lw_json_append(&pairwise, lw_json_create_number(lw_compute_correlation(
                                          values, means + column * example_count, example_count)));
        const char *name = row < channel_count ? schema->inputs[row].name : "magnitude";
        double target_correlation =
            lw_compute_correlation(values, examples->targets, example_count);
        lw_json_append(&correlations,
                       json_pack("{ss so so}", "name", name, "target",
                                 lw_json_create_number(target_correlation), "others", pairwise));
    }
    lw_json_set(document, "correlations", correlations);
    return LW_OK;
}
