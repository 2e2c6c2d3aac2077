/* Lag features of a window of a time series. Channel 0 is the target; the others are signals. */
#pragma once

#include "features/feature_list.h"

/* Returns the feature x[t - lag] - x[t - earlier_lag] of the channel at index `channel`. */
static inline lw_term lw_make_difference_feature(int32_t channel, int32_t lag,
                                                 int32_t earlier_lag) {
    return (lw_term){
        .type = LW_TERM_DIFFERENCE, .channel = channel, .lag = lag, .operand = earlier_lag};
}

/* Adds a node to the empty `graph` that outputs the target's differences, over intervals that
 * widen toward the past, and then each channel's last value and differences over 1, 4 and 16 steps.
 */
lw_status lw_add_series_features(const lw_training_set *set, lw_graph *graph, lw_error *error);
/* Adds two nodes to the empty `graph`, each with one row per step of the window: the signals,
 * differenced where they are non-stationary, and the target's differences. With no signals, both
 * output the target's differences. */
lw_status lw_add_series_sequences(const lw_training_set *set, lw_graph *graph, lw_error *error);
