/* Input validation: whether an example can be predicted, and how it differs from the training set.
 */
#pragma once

#include "data/schema.h"
#include "inference/diagnostics.h"
#include "signal/curve.h"

/* A curve of fewer samples may be constant by chance. */
enum { LW_MIN_FLAT_LENGTH = 8 };
/* A channel is saturated if this many samples, and this multiple of the largest fraction in
 * training, equal its minimum or its maximum. */
enum { LW_MIN_SATURATED_COUNT = 4 };
#define LW_SATURATION_RATIO 2.5
/* The largest plausible step of a series, as a multiple of the largest in training. */
#define LW_MAX_JUMP_RATIO 5.0

/* Adds to `diagnostics` the findings about missing values in `curve`. It reads only the kind and
 * the input count of `schema`, so training can call it before the inputs' ranges are known. */
void lw_check_missing_samples(const lw_schema *schema, const lw_curve *curve,
                              lw_diagnostics *diagnostics);
/* Adds those findings, and the findings of comparing `curve` with the training set. */
void lw_validate_input(const lw_schema *schema, const lw_curve *curve, lw_diagnostics *diagnostics);
/* Adds, for each input, the first statistic that is outside its acceptance limits. `reference`
 * names the examples that set them, such as "good parts", and is borrowed until the diagnostics are
 * formatted. `curve` must not be LW_INVALID. */
void lw_check_acceptance_limits(const lw_schema *schema, const lw_curve *curve,
                                const char *reference, lw_diagnostics *diagnostics);
/* Returns the training range of `input`, extended to the values that are not suspect. */
lw_acceptance_limit lw_compute_plausible_range(const lw_schema *schema, const lw_input *input);
/* Returns the fewest samples of a curve, or rows of a history, that are not suspect. */
size_t lw_get_min_length(const lw_schema *schema);
/* Returns the plausible values of a forecast's target. A target that kept its sign in training
 * neither reverses it nor falls to a tenth of its smallest magnitude, as it would with a failed
 * sensor or another unit. */
lw_acceptance_limit lw_compute_sign_limit(const lw_input *input);
/* Returns whether a channel has a stuck-at fault or is saturated: `saturated_count` of its
 * `step_count` samples equal one extreme, which is far more than in training. */
bool lw_is_channel_stuck(const lw_schema *schema, const lw_input *input, size_t saturated_count,
                         size_t step_count);

/* Returns the longest flat run of a forecast's target, in rows, that needs no evidence from
 * training. INFINITY if the model recorded its gaps and flat runs, whose limits then apply. */
static inline double lw_get_default_max_flat_run(const lw_schema *schema) {
    if (!isinf(schema->inputs[0].max_gap) || schema->window < 6)
        return INFINITY;
    return (double)(schema->window > 16 ? 15 : schema->window - 1);
}
