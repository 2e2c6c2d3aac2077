/* The match job: predicts the size of the part that an assembly requires from its measurements. */
#include "metrics/regression_metrics.h"
#include "training/data_cleaning.h"
#include "training/rare_categories.h"
#include "training/targets/value_target.h"

#define CANDIDATES(X)                                                                              \
    X(residual_gru, THOROUGH)                                                                      \
    X(ridge, DEFAULT)                                                                              \
    X(trees, DEFAULT)                                                                              \
    X(boost, DEFAULT)                                                                              \
    X(gp, DEFAULT)                                                                                 \
    X(svr, THOROUGH)                                                                               \
    X(table_gru, ON_REQUEST)                                                                       \
    X(mlp, THOROUGH)
LW_DEFINE_CANDIDATES(candidates, CANDIDATES);

static lw_status prepare_examples(const lw_train_config *config, lw_model *model,
                                  lw_examples *examples, lw_indices *indices, lw_error *error) {
    LW_TRY(lw_filter_examples(config, examples, &model->inference.schema, indices, error));
    /* The network of a warm start, which sets the scale, depends on the category indices. */
    if (model->inference.scale.factor == 0)
        LW_TRY(lw_remove_rare_categories(&model->inference.schema, examples, *indices,
                                         config->context, error));
    return lw_fit_target_scale(&model->inference, examples, *indices, error);
}

static json_t *serialize_metrics(const lw_model *model, lw_evaluation_set set,
                                 const lw_evaluation_config *config) {
    lw_error_distribution distribution =
        lw_compute_error_distribution(&model->inference, set, lw_get_tolerance(model, config));
    json_t *object = lw_serialize_regression_metrics(
        lw_compute_regression_metrics(&model->inference, set, 0, 1));
    lw_serialize_error_distribution(&distribution, &object);
    return object;
}

/* Predicts `row_count` evenly spaced rows of `set`, with no value in `missing_column` unless that
 * is LW_NONE. */
static lw_status predict_sample(const lw_model *model, const lw_training_set *set, size_t row_count,
                                size_t missing_column, float *outputs, lw_error *error) {
    size_t column_count = set->schema->input_count;
    LW_AUTO(lw_indices_free) lw_indices indices = {0};
    LW_TRY(lw_indices_init_range(&indices, row_count, error));
    LW_OWNED double *cells = lw_alloc_zeroed(row_count, column_count * sizeof *cells);
    LW_OWNED lw_curve *rows = lw_alloc_zeroed(row_count, sizeof *rows);
    if (!cells || !rows)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < row_count; i++) {
        const lw_curve *source = lw_training_set_get_curve(set, i * set->indices.count / row_count);
        for (size_t column = 0; column < column_count; column++)
            cells[i * column_count + column] =
                column == missing_column ? NAN : *lw_curve_get_channel(source, column);
        rows[i] =
            (lw_curve){.samples = cells + i * column_count, .step_count = 1, .channel_stride = 1};
    }
    lw_curve_selection selection = {.curves = rows, .indices = indices.indices, .count = row_count};
    return lw_model_compute_outputs(model, selection, set->context, NULL, outputs, error);
}

/* Sets for each input the RMS change of the prediction when its value is missing. */
static lw_status fit_missing_value_sensitivities(lw_model *model, const lw_training_set *set,
                                                 lw_error *error) {
    lw_schema *schema = &model->inference.schema;
    size_t row_count = lw_min(set->indices.count, 20 + 4000 / schema->input_count);
    size_t row_size = lw_model_get_output_width(model);
    LW_OWNED float *reference_outputs = lw_alloc_zeroed(row_count, row_size * sizeof(float));
    LW_OWNED float *outputs = lw_alloc_zeroed(row_count, row_size * sizeof(float));
    if (!reference_outputs || !outputs)
        return lw_fail_out_of_memory(error);
    LW_TRY(predict_sample(model, set, row_count, LW_NONE, reference_outputs, error));
    for (size_t column = 0; column < schema->input_count; column++) {
        LW_TRY(predict_sample(model, set, row_count, column, outputs, error));
        double squared_sum = 0;
        for (size_t i = 0; i < row_count; i++)
            squared_sum += pow(outputs[i * row_size] - reference_outputs[i * row_size], 2);
        schema->inputs[column].missing_value_sensitivity =
            model->inference.scale.factor * sqrt(squared_sum / (double)row_count);
    }
    return LW_OK;
}

const lw_job lw_job_match = {
    .name = "match",
    .input_kind = LW_INPUT_ROWS,
    .target_type = &lw_value_target,
    .capabilities = LW_JOB_ASSIGNS_PARTS,
    .candidates = candidates,
    .serialize_metrics = serialize_metrics,
    .splitter = &lw_quantile_splitter,
    .feature_extractor = &lw_table_feature_extractor,
    .uses_ensemble = true,
    .prepare_examples = prepare_examples,
    .finalize_model = fit_missing_value_sensitivities,
};
