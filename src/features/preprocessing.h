/* Preprocessing of curves: downsampling, padding and standardization. */
#pragma once

#include "config/option.h"
#include "features/training_set.h"

/* In the order of the choices of --prepare. */
typedef enum {
    LW_PREPROCESS_ALIGNED,
    LW_PREPROCESS_SHORT_LAST,
    LW_PREPROCESS_SHORT_ZEROS,
    LW_PREPROCESS_FULL_LAST,
    LW_PREPROCESS_FULL_ZEROS
} lw_preprocessing_mode;

typedef struct {
    lw_preprocessing_mode mode;
    size_t max_step_count; /* of the longest curve after downsampling; at least 1 */
} lw_preprocessing_config;

/* --prepare and --steps, for an lw_preprocessing_config. */
extern const lw_option_group lw_preprocessing_options;

/* What the nodes after the resample node require. A zeroed one requires nothing. */
typedef struct {
    bool can_skip_padding; /* they can mask the steps before the start of a short curve */
    size_t step_multiple;  /* the step count must be a multiple of this, unless it is 0 */
} lw_resample_constraints;

/* Adds a resample node to the empty `graph`, with each channel standardized on `set`. Returns
 * LW_BAD_DATA if the curves have fewer steps than constraints.step_multiple. */
lw_status lw_add_constrained_resample_node(const lw_training_set *set,
                                           const lw_preprocessing_config *config,
                                           lw_resample_constraints constraints, lw_graph *graph,
                                           lw_error *error);
/* The same with no constraints. */
lw_status lw_add_resample_node(const lw_training_set *set, const lw_preprocessing_config *config,
                               lw_graph *graph, lw_error *error);
