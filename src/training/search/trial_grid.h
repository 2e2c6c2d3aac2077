/* The hyperparameter combinations of a search. */
#pragma once

#include "base/text.h"
#include "config/options.h"

enum { LW_MAX_SEARCH_AXES = 16, LW_MAX_TRIALS = 10000 };

/* Validates the comma-separated `values`, and makes them the search values of the option `spec`.
 * See lw_options_search. */
lw_status lw_set_search_values(lw_options *options, const lw_option_spec *spec, const char *values,
                               lw_error *error);

/* An axis is an option with several search values. Zero-initialize it. */
typedef struct {
    const lw_option_entry *axes[LW_MAX_SEARCH_AXES]; /* borrowed from the options */
    size_t axis_count;
    size_t (*value_indices)[LW_MAX_SEARCH_AXES]; /* owned; [trial][axis]; LW_NONE if unused */
    size_t trial_count;
} lw_trial_grid;

/* Lists every combination of the search values in `options` or, if there are more than
 * `max_trial_count` (LW_NONE for no limit), a random sample. The caller frees `grid`. */
lw_status lw_trial_grid_init(const lw_options *options, size_t max_trial_count, lw_trial_grid *grid,
                             lw_error *error);
/* Sets one trial's values in `options`, and removes the options of its unused axes. */
lw_status lw_trial_grid_apply_trial(const lw_trial_grid *grid, size_t trial_index,
                                    lw_options *options, lw_error *error);
/* Marks the axes that `options` lacks as unused by one trial. */
void lw_trial_grid_mark_unused_axes(lw_trial_grid *grid, size_t trial_index,
                                    const lw_options *options);
/* Keeps only the first of the trials that are equal on every axis. */
lw_status lw_trial_grid_remove_duplicates(lw_trial_grid *grid, lw_error *error);
/* Writes one trial's values to the empty `buffer`, as arguments for `train`. */
void lw_trial_grid_format_trial(const lw_trial_grid *grid, size_t trial_index, lw_buffer *buffer);
/* Frees the trials. */
void lw_trial_grid_free(lw_trial_grid *grid);
