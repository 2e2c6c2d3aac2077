#include "features/lag_features.h"

lw_status lw_add_series_features(const lw_training_set *set, lw_graph *graph, lw_error *error) {
    LW_AUTO(lw_feature_list_free) lw_feature_list features = {0};
    int32_t max_lag = (int32_t)lw_get_window_length(set) - 1;
    for (int32_t lag = 0, next_lag; lag < max_lag; lag = next_lag) {
        next_lag = lag + 1 + lag / 6 < max_lag ? lag + 1 + lag / 6 : max_lag;
        lw_feature_list_append(&features, lw_make_difference_feature(0, lag, next_lag));
    }
    for (int32_t channel = 0; channel < (int32_t)set->examples->channel_count; channel++) {
        lw_feature_list_append(&features, (lw_term){.type = LW_TERM_VALUE, .channel = channel});
        for (int32_t span = 1; span <= max_lag && span <= 16; span *= 4)
            if (channel || span > 1)
                lw_feature_list_append(&features, lw_make_difference_feature(channel, 0, span));
    }
    return lw_add_standardized_features(set, &features, 1, graph, error);
}

/* Returns the feature of a signal at the first step of the window. A non-stationary signal is
 * differenced, since its level would let a network memorize the time of each example. */
static lw_term select_signal_feature(const lw_training_set *set, int32_t channel) {
    int32_t lag = (int32_t)lw_get_window_length(set) - 1;
    lw_term level = {.type = LW_TERM_VALUE, .channel = channel, .lag = lag};
    lw_term last_difference = lw_make_difference_feature(channel, 0, 1);
    bool is_nonstationary = lw_compute_feature_statistics(set, last_difference).standard_deviation <
                            lw_compute_feature_statistics(set, level).standard_deviation / 3;
    return is_nonstationary ? lw_make_difference_feature(channel, lag, lag + 1) : level;
}

lw_status lw_add_series_sequences(const lw_training_set *set, lw_graph *graph, lw_error *error) {
    LW_AUTO(lw_feature_list_free) lw_feature_list signals = {0};
    LW_AUTO(lw_feature_list_free) lw_feature_list differences = {0};
    size_t window = lw_get_window_length(set);
    size_t signal_count = set->examples->channel_count - 1;
    for (int32_t channel = 1; channel <= (int32_t)signal_count; channel++)
        lw_feature_list_append(&signals, select_signal_feature(set, channel));
    for (size_t index = 0;
         signals.items && !signals.allocation_failed && index < (window - 1) * signal_count;
         index++) {
        lw_term next_step = signals.items[index];
        next_step.operand = next_step.type == LW_TERM_DIFFERENCE ? next_step.lag : 0;
        next_step.lag--;
        lw_feature_list_append(&signals, next_step);
    }
    for (int32_t lag = (int32_t)window; lag--;)
        lw_feature_list_append(&differences, lw_make_difference_feature(0, lag, lag + 1));
    LW_TRY(lw_add_standardized_features(set, signal_count ? &signals : &differences, window, graph,
                                        error));
    return lw_add_standardized_features(set, &differences, window, graph, error);
}
