#include "analysis/feature_ranking.h"

#include "analysis/chart_data.h"
#include "analysis/inspection.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "methods/trees/extra_trees.h"
#include "training/candidates.h"
#include "training/pipeline.h"
#include "training/training_data.h"
#include "validation/cross_validation.h"

/* The model is fitted to a subsample of the rows, which bounds the run time. */
enum { MAX_SAMPLED_ROWS = 2000, MIN_TRAINING_ROWS = 12, SUFFICIENT_VALIDATION_ROWS = 450 };

static const double validation_fraction = 0.25;

/* The state of the cross-validation that measures permutation importance. */
typedef struct {
    const lw_train_config *config;
    lw_fit_request request;
    lw_random random;
    double *squared_errors; /* the sum with each column permuted, and then with none */
    size_t validated_count;
} importance_run;

/* Adds to `*squared_error` the graph's errors on the examples at `indices`, with the values of
 * `permuted_column` shuffled among them. With LW_NONE, no column is shuffled. */
static lw_status add_permuted_error(importance_run *run, const lw_graph *graph, lw_indices indices,
                                    size_t permuted_column, double *squared_error,
                                    lw_error *error) {
    const lw_examples *examples = run->request.training_set.examples;
    size_t column_count = examples->channel_count;
    LW_OWNED double *values = lw_alloc_zeroed(indices.count, column_count * sizeof *values);
    LW_OWNED lw_curve *rows = lw_alloc_zeroed(indices.count, sizeof *rows);
    LW_OWNED float *outputs = lw_alloc_zeroed(indices.count, sizeof *outputs);
    LW_AUTO(lw_indices_free) lw_indices permutation = {0};
    LW_TRY(lw_indices_init_range(&permutation, indices.count, error));
    if (!values || !rows || !outputs)
        return lw_fail_out_of_memory(error);
    lw_shuffle_indices(&run->random, permutation.indices, permutation.count);
    for (size_t row = 0; row < indices.count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            size_t source_row = column == permuted_column ? permutation.indices[row] : row;
            values[row * column_count + column] =
                *lw_curve_get_channel(&examples->curves[indices.indices[source_row]], column);
        }
        rows[row] = (lw_curve){
            .samples = values + row * column_count, .step_count = 1, .channel_stride = 1};
    }
    lw_curve_selection selection = {
        .curves = rows, .indices = permutation.indices, .count = permutation.count};
    LW_TRY(lw_graph_predict(graph, selection, run->config->context, NULL, outputs, error));
    for (size_t i = 0; i < indices.count; i++)
        *squared_error +=
            pow(outputs[i] - examples->scaled_targets[indices.indices[permutation.indices[i]]], 2);
    return LW_OK;
}

static lw_status evaluate_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    importance_run *run = user_data;
    size_t column_count = run->request.training_set.examples->channel_count;
    lw_fit_request request = run->request;
    request.training_set.indices = fold->training_indices;
    LW_AUTO(lw_fit_result_free) lw_fit_result result = {0};
    LW_TRY(lw_fit_candidate((lw_candidate_fit){.config = run->config, .method = &lw_method_trees},
                            &request, &result, error));
    for (size_t i = 0; i <= column_count; i++)
        LW_TRY(add_permuted_error(run, &result.graph, fold->validation_indices,
                                  i < column_count ? i : LW_NONE, &run->squared_errors[i], error));
    run->validated_count += fold->validation_indices.count;
    return LW_OK;
}

/* Returns `grouping` or, for a large table, a view of one random row from each of MAX_SAMPLED_ROWS
 * equal strata, whose indices it writes to `rows`. */
static lw_grouping subsample_rows(lw_grouping grouping, const lw_context *context,
                                  size_t rows[MAX_SAMPLED_ROWS]) {
    size_t row_count = grouping.example_count;
    if (row_count <= MAX_SAMPLED_ROWS || row_count != grouping.table->row_count)
        return grouping;
    lw_random random = lw_create_random(context, LW_STREAM_SUBSAMPLE);
    for (size_t i = 0; i < MAX_SAMPLED_ROWS; i++)
        rows[i] = i * row_count / MAX_SAMPLED_ROWS +
                  lw_random_draw_index(&random, row_count / MAX_SAMPLED_ROWS);
    grouping.rows = rows;
    grouping.example_count = MAX_SAMPLED_ROWS;
    return grouping;
}

/* Writes to the zeroed `importances`, for each input, the increase in the out-of-fold RMSE of extra
 * trees when it is permuted, and then that RMSE itself. All are NAN if there are too few rows. */
static lw_status compute_importances(const lw_train_config *config, lw_dataset *dataset,
                                     lw_model *model, double *importances, lw_error *error) {
    size_t rows[MAX_SAMPLED_ROWS];
    lw_grouping sample = subsample_rows(dataset->grouping, config->context, rows);
    LW_AUTO(lw_examples_free) lw_examples examples = {0};
    LW_AUTO(lw_indices_free) lw_indices indices = {0};
    LW_AUTO(lw_folds_free) lw_folds folds = {0};
    LW_TRY(
        lw_build_training_examples(dataset, &sample, &model->inference.schema, &examples, error));
    lw_train_config silent_config = *config; /* its notes would be about the subsample */
    silent_config.context = NULL;
    LW_TRY(config->job->prepare_examples(&silent_config, model, &examples, &indices, error));

    importance_run run = {.config = config,
                          .request = lw_create_fit_request(config, model, &examples, indices),
                          .random = lw_create_random(config->context, LW_STREAM_BATCH_ORDER),
                          .squared_errors = importances};
    run.request.training_set.stage_name = "computing permutation importance";
    run.request.early_stopping_fraction = 0; /* skips the trees' hyperparameter search */
    if (indices.count >= MIN_TRAINING_ROWS) {
        lw_fold_limits limits = {.sufficient_example_count = SUFFICIENT_VALIDATION_ROWS};
        LW_TRY(lw_split_training_set(&run.request, validation_fraction, &folds, error));
        LW_TRY(
            lw_run_cross_validation(&folds, limits, evaluate_fold, &run, config->context, error));
    }
    size_t input_count = model->inference.schema.input_count;
    for (size_t i = 0; i <= input_count; i++)
        importances[i] =
            model->inference.scale.factor * sqrt(importances[i] / (double)run.validated_count);
    for (size_t i = 0; i < input_count; i++)
        importances[i] -= importances[input_count];
    return LW_OK;
}

/* Returns the name of an input or, at index input_count, of the target. */
static const char *get_column_name(const lw_schema *schema, size_t index) {
    return index < schema->input_count ? schema->inputs[index].name : schema->target;
}

/* Points `columns` at the values of the numeric inputs and of the target. */
static lw_status bind_numeric_columns(const lw_table *table, const lw_schema *schema,
                                      lw_grey_column *columns, lw_error *error) {
    for (size_t i = 0; i <= schema->input_count; i++) {
        if (i < schema->input_count && schema->inputs[i].categories.count)
            continue;
        const lw_column *column;
        LW_TRY(lw_table_require_column(table, get_column_name(schema, i), &column, error));
        LW_TRY(lw_check_numeric_column(table, column, error));
        columns[i].values = column->cells;
    }
    return LW_OK;
}

/* Lists a warning for each column with no grades, and for each scaling that is not used. */
static json_t *list_grade_warnings(const lw_schema *schema, const lw_grey_column *columns,
                                   const bool *is_scaling_used) {
    json_t *warnings = json_array();
    for (size_t i = 0; i < schema->input_count; i++)
        if (columns[i].is_constant || !columns[i].values)
            lw_json_append(&warnings,
                           json_sprintf("'%s' is %s, so it has no grades and ranks last.",
                                        schema->inputs[i].name,
                                        columns[i].is_constant ? "constant" : "categorical"));
    for (size_t scaling = 0; scaling < LW_GREY_SCALING_RANGE; scaling++) {
        if (is_scaling_used[scaling])
            continue;
        LW_AUTO(lw_buffer_free) lw_buffer names = {0};
        for (size_t i = 0; i <= schema->input_count; i++)
            if (isnan(columns[i].scale_factors[scaling]) &&
                !isnan(columns[i].scale_factors[LW_GREY_SCALING_RANGE]))
                lw_buffer_append_list_item(&names, get_column_name(schema, i));
        lw_json_append(
            &warnings,
            json_sprintf("The %s scaling is excluded from the rank sum: the %s is near zero in %s.",
                         lw_grey_scaling_names[scaling],
                         scaling == LW_GREY_SCALING_MEAN ? "mean" : "first value",
                         lw_buffer_get_string(&names)));
    }
    return warnings;
}

static json_t *list_columns_by_rank(const lw_schema *schema, const lw_grey_column *columns,
                                    const double *importances) {
    LW_OWNED double *ranks = lw_alloc_zeroed(schema->input_count, sizeof *ranks);
    for (size_t i = 0; ranks && i < schema->input_count; i++)
        ranks[i] = (double)columns[i].rank;
    LW_OWNED size_t *order = ranks ? lw_argsort_values(ranks, schema->input_count) : NULL;
    if (!order)
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < schema->input_count; i++) {
        json_t *column =
            lw_serialize_feature_grades(schema->inputs[order[i]].name, &columns[order[i]]);
        lw_json_set(&column, "importance", lw_json_create_number(importances[order[i]]));
        lw_json_append(&list, column);
    }
    return list;
}

lw_status lw_rank_features(const char *path, const lw_train_config *train_config,
                           const lw_grey_config *grey_config, json_t **document, lw_error *error) {
    LW_AUTO(lw_model_release) lw_model *model = NULL;
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_TRY(lw_create_job_model(train_config, &model, error));
    lw_schema *schema = &model->inference.schema;
    LW_TRY(lw_read_training_dataset(train_config, path, schema, &dataset, error));
    size_t input_count = schema->input_count;
    size_t row_count = dataset.table.row_count;
    LW_OWNED lw_grey_column *columns = lw_alloc_zeroed(input_count + 1, sizeof *columns);
    LW_OWNED double *importances = lw_alloc_zeroed(input_count + 1, sizeof *importances);
    if (!columns || !importances)
        return lw_fail_out_of_memory(error);
    LW_TRY(bind_numeric_columns(&dataset.table, schema, columns, error));
    bool is_scaling_used[LW_GREY_SCALING_COUNT];
    lw_compute_grey_grades(columns, input_count, row_count, grey_config, train_config->context,
                           is_scaling_used);
    LW_TRY(compute_importances(train_config, &dataset, model, importances, error));
    *document = json_pack("{ss so so so so}", "target", schema->target, "rows",
                          lw_json_create_size(row_count), "columns",
                          list_columns_by_rank(schema, columns, importances), "rmse",
                          lw_json_create_number(importances[input_count]), "remarks",
                          list_grade_warnings(schema, columns, is_scaling_used));
    return LW_OK;
}
