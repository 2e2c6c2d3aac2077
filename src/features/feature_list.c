#include "features/feature_list.h"

#include "base/parallel.h"

#include <math.h>
#include <string.h>

void lw_feature_list_append(lw_feature_list *list, lw_term feature) {
    list->allocation_failed |=
        !lw_reserve_capacity(&list->items, &list->capacity, list->count + 1, sizeof feature);
    if (!list->allocation_failed)
        list->items[list->count++] = feature;
}

void lw_feature_list_free(lw_feature_list *list) {
    lw_free_pointer(&list->items);
}

size_t lw_get_window_length(const lw_training_set *set) {
    return lw_max(set->schema->window, 1);
}

double lw_evaluate_feature(const lw_training_set *set, lw_term feature, size_t row) {
    return lw_evaluate_term(feature, lw_training_set_get_curve(set, row),
                            lw_get_window_length(set));
}

lw_feature_statistics lw_compute_feature_statistics(const lw_training_set *set, lw_term feature) {
    lw_feature_statistics statistics = {.min = INFINITY, .max = -INFINITY};
    double value_count = 0;
    double sum_of_squares = 0;
    double sum_of_cubes = 0;
    for (size_t row = 0; row < set->indices.count; row++) {
        double value = lw_evaluate_feature(set, feature, row);
        if (isnan(value))
            continue;
        double delta = (value - statistics.mean) / ++value_count;
        double square = delta * delta * value_count * (value_count - 1);
        statistics.mean += delta;
        sum_of_cubes += square * delta * (value_count - 2) - 3 * delta * sum_of_squares;
        sum_of_squares += square;
        statistics.min = value < statistics.min ? value : statistics.min;
        statistics.max = value > statistics.max ? value : statistics.max;
    }
    double deviation = statistics.max > statistics.min ? sqrt(sum_of_squares / value_count) : 0;
    statistics.standard_deviation = deviation;
    statistics.absolute_skewness =
        deviation > 0 ? fabs(sum_of_cubes) / value_count / pow(deviation, 3) : 0;
    return statistics;
}

/* Returns how far beyond its training range `feature` is clamped, as a multiple of that range. */
static double get_clamp_margin(const lw_training_set *set, lw_term feature) {
    if (set->schema->kind != LW_INPUT_SERIES)
        return 3;
    return feature.channel == 0 && feature.type == LW_TERM_DIFFERENCE ? 1e3 : 0.25;
}

typedef struct {
    const lw_training_set *set;
    const lw_feature_list *features;
    size_t column_count; /* features per step */
    lw_term_scale *scales;
} scaling_task;

/* Every step of a sequence gets the scale of the last step. */
static void fit_column_scale(void *user_data, size_t column, size_t worker) {
    (void)worker;
    const scaling_task *task = user_data;
    lw_term feature = task->features->items[task->features->count - task->column_count + column];
    lw_feature_statistics statistics = lw_compute_feature_statistics(task->set, feature);
    double margin = (statistics.max - statistics.min) * get_clamp_margin(task->set, feature);
    lw_term_scale scale = {0};
    /* With the scale 1, two rows of different categories are as far apart as two independent rows
     * are in a standardized numeric column. */
    if (statistics.standard_deviation > 0)
        scale = (lw_term_scale){
            .center = statistics.mean,
            .scale = feature.type == LW_TERM_INDICATOR ? 1 : 1 / statistics.standard_deviation,
            .min = statistics.min - margin,
            .max = statistics.max + margin};
    for (size_t index = column; index < task->features->count; index += task->column_count)
        task->scales[index] = scale;
}

static lw_status add_terms_node(const lw_training_set *set, const lw_feature_list *features,
                                size_t step_count, lw_graph *graph, lw_error *error) {
    if (features->allocation_failed)
        return lw_fail_out_of_memory(error);
    size_t column_count = features->count / step_count;
    size_t node = lw_graph_add_node(
        graph,
        (lw_node_spec){.op = &lw_op_terms,
                       .inputs = {0},
                       .settings = {(double)set->examples->channel_count, (double)step_count,
                                    (double)column_count, (double)lw_get_window_length(set)}});
    LW_TRY(lw_graph_check_status(graph, error));
    if (features->items)
        memcpy(lw_graph_get_tensor_data(graph, node, LW_TERM_SOURCES), features->items,
               features->count * sizeof *features->items);
    return LW_OK;
}

lw_status lw_add_standardized_features(const lw_training_set *set, const lw_feature_list *features,
                                       size_t step_count, lw_graph *graph, lw_error *error) {
    LW_TRY(add_terms_node(set, features, step_count, graph, error));
    scaling_task task = {
        .set = set,
        .features = features,
        .column_count = features->count / step_count,
        .scales = lw_graph_get_tensor_data(graph, graph->node_count - 1, LW_TERM_SCALES)};
    lw_run_parallel(lw_get_thread_count(set->context), task.column_count, fit_column_scale, &task);
    return LW_OK;
}

lw_status lw_add_target_scaled_features(const lw_training_set *set, const lw_feature_list *features,
                                        lw_graph *graph, lw_error *error) {
    LW_TRY(add_terms_node(set, features, 1, graph, error));
    lw_term_scale *scales = lw_graph_get_tensor_data(graph, graph->node_count - 1, LW_TERM_SCALES);
    for (size_t index = 0; index < features->count; index++)
        scales[index] = (lw_term_scale){.scale = 1 / set->target_scale,
                                        .min = -1e20 * set->target_scale,
                                        .max = 1e20 * set->target_scale};
    return LW_OK;
}
