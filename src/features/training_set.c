#include "features/training_set.h"

#include "base/random_streams.h"

lw_status lw_subsample_examples(const lw_training_set *set, size_t max_count, lw_indices *sample,
                                lw_error *error) {
    size_t example_count = set->indices.count;
    *sample =
        (lw_indices){.indices = lw_alloc_zeroed(lw_min(max_count, example_count), sizeof(size_t))};
    if (!sample->indices)
        return lw_fail_out_of_memory(error);
    lw_random random = lw_create_random(set->context, LW_STREAM_SUBSAMPLE);
    for (size_t row = 0; row < example_count; row++)
        if (lw_random_draw_index(&random, example_count - row) < max_count - sample->count)
            sample->indices[sample->count++] = set->indices.indices[row];
    return LW_OK;
}

lw_status lw_gather_scaled_targets(const lw_training_set *set, lw_matrix *targets,
                                   lw_error *error) {
    lw_matrix all_targets = {.data = set->examples->scaled_targets,
                             .row_count = set->examples->count,
                             .column_count = set->output_count};
    return lw_matrix_gather_rows(&all_targets, set->indices.indices, set->indices.count, targets,
                                 error);
}

lw_status lw_compute_features(const lw_training_set *set, lw_graph *graph, lw_matrix *features,
                              lw_error *error) {
    LW_TRY(lw_graph_pack_weights(graph, false, error));
    LW_TRY(lw_matrix_init(features, set->indices.count,
                          lw_shape_get_size(lw_graph_get_output_shape(graph)), error));
    return lw_graph_predict(graph, lw_select_curves(set->examples, set->indices), set->context,
                            set->stage_name, features->data, error);
}

lw_status lw_subtract_predictions(const lw_training_set *set, lw_graph *graph, lw_matrix *targets,
                                  lw_error *error) {
    LW_AUTO(lw_matrix_free) lw_matrix predictions = {0};
    LW_TRY(lw_compute_features(set, graph, &predictions, error));
    graph->kernels->add_scaled(targets->row_count * targets->column_count, 1, targets->data, -1,
                               predictions.data, targets->data);
    return LW_OK;
}
