#include "training/search/trial.h"

#include "training/candidates.h"
#include "training/model_selection.h"

static double compute_mean_squared_error(lw_evaluation_set set, size_t output_count) {
    double sum = 0;
    for (size_t i = 0; i < set.example_indices.count * output_count; i++) {
        size_t example = set.example_indices.indices[i / output_count];
        float expected =
            lw_get_expected_output(set.examples, output_count, example, i % output_count);
        sum += pow(set.outputs[i] - expected, 2);
    }
    return sum / (double)set.example_indices.count;
}

static lw_status fit_and_predict_method(const lw_train_config *config, const lw_method *method,
                                        const lw_fit_request *request,
                                        lw_curve_selection validation_curves, float *outputs,
                                        lw_error *error) {
    LW_AUTO(lw_fit_result_free) lw_fit_result result = {0};
    LW_TRY(lw_fit_candidate((lw_candidate_fit){.config = config, .method = method}, request,
                            &result, error));
    return lw_graph_predict(&result.graph, validation_curves, config->context,
                            request->training_set.stage_name, outputs, error);
}

static lw_status fit_and_predict_ensemble(const lw_train_config *config,
                                          const lw_candidate_list *candidates,
                                          const lw_fit_request *request, lw_model *model,
                                          lw_curve_selection validation_curves, float *outputs,
                                          lw_error *error) {
    LW_AUTO(lw_validation_predictions_free) lw_validation_predictions predictions = {0};
    LW_TRY(lw_select_model(config, &(lw_training_plan){.candidates = *candidates}, request, model,
                           &predictions, error));
    size_t output_count = request->training_set.output_count;
    size_t row_size = lw_model_get_output_width(model); /* includes the novelty score */
    LW_OWNED float *rows = lw_alloc_zeroed(validation_curves.count, row_size * sizeof *rows);
    if (!rows)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_model_compute_outputs(model, validation_curves, config->context,
                                    request->training_set.stage_name, rows, error));
    for (size_t i = 0; i < validation_curves.count; i++)
        memcpy(outputs + i * output_count, rows + i * row_size, output_count * sizeof *rows);
    return LW_OK;
}

/* The caller frees both index lists, also after a failure. */
static lw_status split_inner_fold(const lw_train_config *config, lw_fit_request request,
                                  size_t fold_index, lw_indices *training_indices,
                                  lw_indices *validation_indices, size_t *fold_count,
                                  lw_error *error) {
    LW_AUTO(lw_folds_free) lw_folds outer_folds = {0};
    LW_AUTO(lw_folds_free) lw_folds inner_folds = {0};
    LW_AUTO(lw_indices_free) lw_indices search_indices = {0};
    LW_AUTO(lw_indices_free) lw_indices test_indices = {0};
    LW_TRY(lw_split_training_set(&request, config->validation_fraction, &outer_folds, error));
    if (outer_folds.fold_count) {
        LW_TRY(lw_folds_split_examples(&outer_folds, 0, &search_indices, &test_indices, error));
        request.training_set.indices = search_indices;
        /* This fraction makes an inner fold as large as an outer one. */
        LW_TRY(
            lw_split_training_set(&request, request.early_stopping_fraction, &inner_folds, error));
    }
    *fold_count = inner_folds.fold_count;
    if (fold_index >= inner_folds.fold_count)
        return lw_fail(
            error, LW_BAD_DATA,
            "cannot evaluate fold %zu: %zu examples give only %zu folds with --validation %g",
            fold_index + 1, request.training_set.indices.count, inner_folds.fold_count,
            config->validation_fraction);
    return lw_folds_split_examples(&inner_folds, fold_index, training_indices, validation_indices,
                                   error);
}

lw_status lw_evaluate_trial(const lw_train_config *config, const lw_candidate_list *candidates,
                            const lw_fit_request *request, size_t fold_index, lw_model *model,
                            lw_trial_score *score, lw_error *error) {
    LW_AUTO(lw_indices_free) lw_indices training_indices = {0};
    LW_AUTO(lw_indices_free) lw_indices validation_indices = {0};
    size_t fold_count;
    LW_TRY(split_inner_fold(config, *request, fold_index, &training_indices, &validation_indices,
                            &fold_count, error));
    lw_fit_request fold_request = *request;
    fold_request.training_set.indices = training_indices;
    const lw_examples *examples = request->training_set.examples;
    size_t output_count = request->training_set.output_count;
    LW_OWNED float *outputs =
        lw_alloc_zeroed(validation_indices.count, output_count * sizeof(float));
    if (!outputs)
        return lw_fail_out_of_memory(error);
    lw_curve_selection curves = lw_select_curves(examples, validation_indices);
    if (candidates->count == 1)
        LW_TRY(fit_and_predict_method(config, candidates->items[0]->method, &fold_request, curves,
                                      outputs, error));
    else
        LW_TRY(fit_and_predict_ensemble(config, candidates, &fold_request, model, curves, outputs,
                                        error));
    lw_evaluation_set set = {
        .examples = examples, .example_indices = validation_indices, .outputs = outputs};
    *score = (lw_trial_score){
        .error = config->job->target_type->summarize_metrics(&model->inference, set).error,
        .mean_squared_error = compute_mean_squared_error(set, output_count),
        .fold_count = (double)fold_count};
    if (isfinite(score->mean_squared_error))
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "expected finite predictions in fold %zu, got a mean squared error of %g",
                   fold_index + 1, score->mean_squared_error);
}
