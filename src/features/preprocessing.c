#include "features/preprocessing.h"

#include "base/text.h"
#include "graph/operators.h"

#include <math.h>

static const lw_option_spec specs[] = {
    {.info = {"prepare", "aligned|short-last|short-zeros|full-last|full-zeros",
              "preprocessing: downsample the curves and align their ends (default), or downsample "
              "them (short) or not (full) and pad their ends with the last sample or zeros",
              LW_FOR_TRAIN},
     .type = LW_OPTION_CHOICE,
     .jobs = "classify|measure",
     .requirements = LW_NEEDS_PREPROCESSING,
     .default_value = "aligned",
     .field_offset = offsetof(lw_preprocessing_config, mode)},
    {.info = {"steps", "N", "downsample until the longest curve has at most N steps (default 499)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 1e6,
     .jobs = "classify|measure",
     .requirements = LW_NEEDS_PREPROCESSING,
     .default_value = "499",
     .field_offset = offsetof(lw_preprocessing_config, max_step_count)}};

const lw_option_group lw_preprocessing_options = {.config_size = sizeof(lw_preprocessing_config),
                                                  LW_SPECS(specs)};

static const struct {
    bool downsamples;
    lw_padding padding;
} modes[] = {[LW_PREPROCESS_ALIGNED] = {.downsamples = true, .padding = LW_PAD_FIRST_SAMPLE},
             [LW_PREPROCESS_SHORT_LAST] = {.downsamples = true, .padding = LW_PAD_LAST_SAMPLE},
             [LW_PREPROCESS_SHORT_ZEROS] = {.downsamples = true, .padding = LW_PAD_ZEROS},
             [LW_PREPROCESS_FULL_LAST] = {.downsamples = false, .padding = LW_PAD_LAST_SAMPLE},
             [LW_PREPROCESS_FULL_ZEROS] = {.downsamples = false, .padding = LW_PAD_ZEROS}};

typedef struct {
    double mean;
    double sum_of_squares;
    double sample_count; /* at least 1 */
} channel_moments;

/* Returns the moments of (sample - center) over one channel of the training curves. */
static channel_moments compute_channel_moments(const lw_training_set *set, size_t channel,
                                               double center) {
    double sample_count = 0;
    double sum = 0;
    double sum_of_squares = 0;
    for (size_t row = 0; row < set->indices.count; row++) {
        const lw_curve *curve = lw_training_set_get_curve(set, row);
        const double *samples = lw_curve_get_channel(curve, channel);
        for (size_t step = 0; step < curve->step_count; step++) {
            if (!lw_is_valid_sample(samples[step]))
                continue;
            sample_count++;
            sum += samples[step] - center;
            sum_of_squares += (samples[step] - center) * (samples[step] - center);
        }
    }
    sample_count = fmax(sample_count, 1);
    return (channel_moments){
        .mean = sum / sample_count, .sum_of_squares = sum_of_squares, .sample_count = sample_count};
}

/* A constant channel carries no information, and gets the scale 0. */
static void fit_channel_scaling(const lw_training_set *set, size_t channel, double *center,
                                double *scale) {
    const lw_curve *first_curve = lw_training_set_get_curve(set, 0);
    *center = lw_get_sample(lw_curve_get_channel(first_curve, channel), first_curve->step_count, 0);
    *center += compute_channel_moments(set, channel, *center).mean;
    channel_moments moments = compute_channel_moments(set, channel, *center);
    *scale =
        moments.sum_of_squares > 0 ? 1 / sqrt(moments.sum_of_squares / moments.sample_count) : 0;
}

lw_status lw_add_constrained_resample_node(const lw_training_set *set,
                                           const lw_preprocessing_config *config,
                                           lw_resample_constraints constraints, lw_graph *graph,
                                           lw_error *error) {
    size_t channel_count = set->examples->channel_count;
    size_t max_length = 1;
    for (size_t row = 0; row < set->indices.count; row++)
        max_length = lw_max(max_length, lw_training_set_get_curve(set, row)->step_count);
    size_t factor = modes[config->mode].downsamples
                        ? lw_divide_round_up(max_length, config->max_step_count)
                        : 1;
    size_t step_count = lw_divide_round_up(max_length, factor);
    if (step_count < constraints.step_multiple)
        return lw_fail(error, LW_BAD_DATA,
                       "the curves have %zu step%s after downsampling, too few for the pooling "
                       "layers: expected at least %zu",
                       step_count, lw_get_plural_suffix(step_count), constraints.step_multiple);
    step_count = lw_round_up(step_count, lw_max(constraints.step_multiple, 1));
    lw_padding padding = modes[config->mode].padding;
    if (constraints.can_skip_padding && padding == LW_PAD_FIRST_SAMPLE)
        padding = LW_PAD_MASKED;
    size_t node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_resample,
                              .inputs = {0},
                              .settings = {(double)channel_count, (double)step_count,
                                           (double)factor, padding}});
    LW_TRY(lw_graph_check_status(graph, error));
    double *centers = lw_graph_get_tensor_data(graph, node, LW_RESAMPLE_CENTER);
    double *scales = lw_graph_get_tensor_data(graph, node, LW_RESAMPLE_SCALE);
    for (size_t channel = 0; channel < channel_count; channel++)
        fit_channel_scaling(set, channel, &centers[channel], &scales[channel]);
    return LW_OK;
}

lw_status lw_add_resample_node(const lw_training_set *set, const lw_preprocessing_config *config,
                               lw_graph *graph, lw_error *error) {
    return lw_add_constrained_resample_node(set, config, (lw_resample_constraints){0}, graph,
                                            error);
}
