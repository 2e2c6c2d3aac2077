#include "features/table_features.h"

/* One-hot encodes the most frequent categories. A binary column needs only one indicator. */
static void append_indicator_features(const lw_training_set *set, int32_t column,
                                      size_t category_count, lw_feature_list *features) {
    LW_OWNED size_t *frequencies = lw_alloc_zeroed(category_count, sizeof *frequencies);
    if (!frequencies) {
        features->allocation_failed = true;
        return;
    }
    for (size_t row = 0; row < set->indices.count; row++) {
        double category =
            lw_evaluate_feature(set, (lw_term){.type = LW_TERM_VALUE, .channel = column}, row);
        if (category >= 0)
            frequencies[(size_t)category]++;
    }
    for (size_t rank = 0; rank < (category_count == 2 ? 1 : LW_MAX_ENCODED_CATEGORIES); rank++) {
        size_t mode = 0;
        for (size_t category = 0; category < category_count; category++)
            mode = frequencies[category] > frequencies[mode] ? category : mode;
        if (rank && !frequencies[mode])
            break;
        lw_feature_list_append(
            features,
            (lw_term){.type = LW_TERM_INDICATOR, .channel = column, .operand = (int32_t)mode});
        frequencies[mode] = 0;
    }
}

void lw_append_column_features(const lw_training_set *set, size_t column,
                               lw_feature_list *features) {
    size_t category_count = set->schema->inputs[column].categories.count;
    if (category_count) {
        append_indicator_features(set, (int32_t)column, category_count, features);
        return;
    }
    lw_term value = {.type = LW_TERM_VALUE, .channel = (int32_t)column};
    lw_term logarithm = {.type = LW_TERM_LOGARITHM, .channel = (int32_t)column};
    lw_feature_statistics statistics = lw_compute_feature_statistics(set, value);
    bool uses_logarithm = statistics.min > 0 && statistics.absolute_skewness > 1 &&
                          lw_compute_feature_statistics(set, logarithm).absolute_skewness <
                              statistics.absolute_skewness / 2;
    lw_feature_list_append(features, uses_logarithm ? logarithm : value);
}

lw_status lw_add_table_features(const lw_training_set *set, lw_graph *graph, lw_error *error) {
    LW_AUTO(lw_feature_list_free) lw_feature_list features = {0};
    for (size_t column = 0; column < set->examples->channel_count; column++)
        lw_append_column_features(set, column, &features);
    return lw_add_standardized_features(set, &features, 1, graph, error);
}
