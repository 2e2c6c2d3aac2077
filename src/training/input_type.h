/* The steps of training that depend on what one example is: a curve, a series or a row. */
#pragma once

#include "features/training_set.h"
#include "inference/inference_model.h"

typedef struct {
    /* Each input is a sensor signal. Faulty and duplicate curves are then removed as a whole, and
     * the model stores class prototypes. Otherwise, outlier cells are removed singly. */
    bool has_signals;
    /* Training uses windows of the examples, whose first input is the target. Missing values and
     * duplicates are then handled for each window, and there is no novelty detector. */
    bool is_windowed;
    /* Optional: sets the `limits` of the inputs of `schema`, whose ranges are fitted to `set`.
     * `model` gives the conforming class and the trend. `novelty_fraction` is above 0. */
    lw_status (*fit_acceptance_limits)(const lw_inference_model *model, const lw_training_set *set,
                                       double novelty_fraction, lw_schema *schema, lw_error *error);
} lw_input_type;

/* Returns the static descriptor of `kind`. */
const lw_input_type *lw_get_input_type(lw_input_kind kind);
