#include "training/validation_run.h"

#include "training/input_checks/input_checks.h"
#include "training/novelty_detector.h"

lw_status lw_validation_run_init(lw_validation_run *run, const lw_train_config *config,
                                 const lw_fit_request *request, double validation_fraction,
                                 lw_model *model, lw_error *error) {
    const lw_training_set *set = &request->training_set;
    *run = (lw_validation_run){
        .config = config,
        .model = model,
        .request = *request,
        .predictions = {.examples = set->examples,
                        .is_reverse_chronological = set->examples->time_spans,
                        .output_count = set->output_count},
        .novelty_scores = lw_alloc_zeroed(set->examples->count, sizeof(double))};
    if (!run->novelty_scores)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_split_training_set(request, validation_fraction, &run->folds, error));
    lw_folds_exclude_examples(&run->folds, request->was_trained_on);
    LW_TRY(lw_fit_acceptance_limits(&model->inference, set, config->novelty_fraction,
                                    &model->inference.schema, error));
    if (lw_get_input_type(set->schema->kind)->is_windowed)
        return LW_OK;
    return lw_fit_novelty_detector(request, &run->folds, config->novelty_fraction,
                                   &run->novelty_detector, run->novelty_scores, error);
}

/* With one fold, each half of it calibrates the predictions of the other half. */
static lw_status split_rows_in_half(lw_validation_run *run, lw_error *error) {
    lw_out_of_fold_predictions *predictions = &run->predictions;
    const lw_examples *examples = predictions->examples;
    lw_indices indices = predictions->validation_indices;
    LW_AUTO(lw_folds_free) lw_folds halves = {0};
    if (examples->time_spans)
        LW_TRY(lw_assign_folds_by_time(&halves, indices, examples->time_spans, 0.5, error));
    else
        LW_TRY(lw_assign_folds(&halves, indices, (lw_split_constraints){.groups = examples->groups},
                               0.5, lw_create_random(run->config->context, LW_STREAM_HALVES),
                               error));
    bool is_split = halves.fold_count == 2 || examples->time_spans;
    for (size_t row = 0; row < indices.count; row++)
        predictions->fold_indices[row] = is_split ? halves.fold_indices[row] != 0 : row % 2;
    predictions->fold_count = 2;
    return LW_OK;
}

static lw_status append_fold_rows(const lw_fold *fold, void *user_data, lw_error *error) {
    (void)error;
    lw_out_of_fold_predictions *predictions = user_data;
    for (size_t i = 0; i < fold->validation_indices.count; i++) {
        size_t row = predictions->validation_indices.count++;
        predictions->validation_indices.indices[row] = fold->validation_indices.indices[i];
        predictions->fold_indices[row] = fold->fold_index;
    }
    return LW_OK;
}

lw_status lw_validation_run_select_folds(lw_validation_run *run, lw_fold_limits limits,
                                         lw_error *error) {
    lw_out_of_fold_predictions *predictions = &run->predictions;
    size_t max_row_count = run->folds.example_indices.count;
    lw_out_of_fold_predictions_free(predictions);
    predictions->validation_indices.indices = lw_alloc_zeroed(max_row_count, sizeof(size_t));
    predictions->fold_indices = lw_alloc_zeroed(max_row_count, sizeof(size_t));
    if (!predictions->validation_indices.indices || !predictions->fold_indices)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_run_cross_validation(&run->folds, limits, append_fold_rows, predictions,
                                   run->config->context, error));
    run->used_fold_count = predictions->fold_count = lw_count_visited_folds(&run->folds, limits);
    return run->used_fold_count > 1 ? LW_OK : split_rows_in_half(run, error);
}

lw_evaluation_set lw_validation_run_get_evaluation_set(const lw_validation_run *run,
                                                       const float *outputs) {
    return (lw_evaluation_set){.examples = run->predictions.examples,
                               .example_indices = run->predictions.validation_indices,
                               .outputs = outputs};
}

lw_status lw_validation_run_apply_input_checks(const lw_validation_run *run, lw_evaluation_set *set,
                                               bool *passed, lw_error *error) {
    const lw_inference_model *model = &run->model->inference;
    const lw_training_set *training_set = &run->request.training_set;
    LW_TRY(lw_validate_input_checks(model, training_set, run->config->novelty_fraction, &run->folds,
                                    run->used_fold_count, passed, error));
    for (size_t row = 0; row < set->example_indices.count; row++)
        if (run->novelty_scores[set->example_indices.indices[row]] > 1)
            passed[row] = false;
    set->passed = passed;
    lw_count_dropped_examples(model, training_set, set);
    return LW_OK;
}

void lw_validation_run_free(lw_validation_run *run) {
    lw_folds_free(&run->folds);
    lw_out_of_fold_predictions_free(&run->predictions);
    lw_graph_free(&run->novelty_detector);
    lw_free_pointer(&run->novelty_scores);
}
