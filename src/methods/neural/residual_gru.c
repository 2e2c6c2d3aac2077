/* The reference network for selective assembly. The columns, ordered by grey relational grade, are
 * the steps of a sequence: GRU 32, then blocks of y = ReLU(x + GRU(ReLU(GRU(x)))), then a dense
 * layer on the last step. It is trained on the top-ranked columns for several column counts, and
 * the best network is kept. `gru` has no skip connections. */
#include "base/statistics.h"
#include "features/table_features.h"
#include "methods/neural/layers.h"
#include "methods/neural/trainer.h"
#include "methods/top_option.h"

#include <math.h>

typedef struct {
    size_t block_count;
    lw_integer_list column_counts; /* empty for the default */
    lw_trainer_config trainer;
} table_gru_config;

static const lw_option_spec specs[] = {
    {.info = {"blocks", "N",
              "match networks: blocks of two GRU layers after the first layer (default 2)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 0,
     .max_value = 50,
     .default_value = "2",
     .field_offset = offsetof(table_gru_config, block_count)}};

static const lw_option_subgroup subgroups[] = {
    {&lw_top_options, offsetof(table_gru_config, column_counts)},
    {&lw_trainer_options, offsetof(table_gru_config, trainer)}};

static const lw_option_group table_gru_options = {
    .config_size = sizeof(table_gru_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};

static const lw_trainer_defaults trainer_defaults = {.step_count = 8000, .learning_rate = 5e-3};

/* Returns the column indices by rank, which the caller frees; NULL if out of memory. */
static size_t *sort_columns_by_grade(const lw_training_set *set, const lw_grey_config *config) {
    size_t column_count = set->examples->channel_count;
    LW_OWNED double *ranks = lw_alloc_zeroed(column_count, sizeof *ranks);
    LW_OWNED lw_grey_column *columns = lw_compute_example_grey_grades(
        set->schema, set->examples, set->indices, config, set->context);
    if (!ranks || !columns)
        return NULL;
    for (size_t column = 0; column < column_count; column++)
        ranks[column] = (double)columns[column].rank;
    return lw_argsort_values(ranks, column_count);
}

/* Returns the numbers of top-ranked columns to try: those of --top, or all and then 3 to 6. */
static lw_integer_list list_column_counts(const lw_training_set *set,
                                          const table_gru_config *config) {
    size_t total_count = set->examples->channel_count;
    lw_integer_list counts = config->column_counts;
    for (size_t index = 0; index < counts.value_count; index++)
        counts.values[index] = lw_min(counts.values[index], total_count);
    if (counts.value_count)
        return counts;
    counts.values[counts.value_count++] = total_count;
    for (size_t column_count = 3; column_count <= 6 && column_count < total_count; column_count++)
        counts.values[counts.value_count++] = column_count;
    return counts;
}

static size_t add_gru_layer(const table_gru_config *config, lw_graph *graph, size_t input_node) {
    double unit_count = (double)lw_integer_list_get_value(&config->trainer.unit_counts, 0, 32);
    return lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_recurrent,
                                                   .inputs = {input_node},
                                                   .settings = {LW_CELL_GRU, unit_count}});
}

static lw_status fit_columns(const lw_fit_request *request, const table_gru_config *config,
                             bool has_skip_connections, lw_indices columns, lw_fit_result *result,
                             lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    LW_AUTO(lw_feature_list_free) lw_feature_list features = {0};
    for (size_t index = 0; index < columns.count; index++)
        lw_append_column_features(set, columns.indices[index], &features);
    LW_TRY(lw_add_standardized_features(set, &features, lw_max(features.count, 1), graph, error));
    size_t node = add_gru_layer(config, graph, 0);
    for (size_t block = 0; block < config->block_count; block++) {
        size_t block_input = node;
        node = add_gru_layer(config, graph, node);
        node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_relu, .inputs = {node}});
        node = add_gru_layer(config, graph, node);
        if (has_skip_connections)
            node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_mix,
                                                           .inputs = {block_input, node},
                                                           .settings = {1, 1}});
        node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_relu, .inputs = {node}});
    }
    node = lw_add_last_step(graph, node, features.count);
    return lw_train_network(request, &config->trainer, node, trainer_defaults, result, error);
}

/* Keeps the network with the lowest early-stopping RMSE or, without such a set, the first. */
static lw_status search_column_counts(const lw_fit_request *request, const table_gru_config *config,
                                      bool has_skip_connections, lw_fit_result *result,
                                      lw_error *error) {
    LW_OWNED size_t *order = sort_columns_by_grade(&request->training_set, &request->grey);
    if (!order)
        return lw_fail_out_of_memory(error);
    lw_integer_list column_counts = list_column_counts(&request->training_set, config);
    json_auto_t *trial_results = json_array();
    for (size_t index = 0; index < column_counts.value_count; index++) {
        lw_indices columns = {.indices = order, .count = column_counts.values[index]};
        LW_AUTO(lw_fit_result_free) lw_fit_result trial = {0};
        LW_TRY(fit_columns(request, config, has_skip_connections, columns, &trial, error));
        double rmse = trial.early_stopping_rmse;
        lw_json_set(&trial.details, "top", lw_json_create_size(columns.count));
        if (!index || rmse < result->early_stopping_rmse) {
            lw_fit_result previous_best = *result;
            *result = trial;
            trial = previous_best;
        }
        if (isnan(rmse))
            return LW_OK;
        lw_json_append(&trial_results,
                       json_pack("{so so}", "top", lw_json_create_size(columns.count), "rmse",
                                 lw_json_create_number(rmse)));
    }
    lw_json_set(&result->details, "tops", json_incref(trial_results));
    return LW_OK;
}

static lw_status fit_residual_gru(const lw_fit_request *request, const void *config,
                                  lw_fit_result *result, lw_error *error) {
    return search_column_counts(request, config, true, result, error);
}

static lw_status fit_gru(const lw_fit_request *request, const void *config, lw_fit_result *result,
                         lw_error *error) {
    return search_column_counts(request, config, false, result, error);
}

/* The saved network has its columns, so there is no search. */
static lw_status resume_network(const lw_fit_request *request, const void *method_config,
                                const lw_warm_start *warm_start, lw_fit_result *result,
                                lw_error *error) {
    const table_gru_config *config = method_config;
    LW_TRY(
        lw_resume_network(request, &config->trainer, warm_start, trainer_defaults, result, error));
    size_t column_count = list_column_counts(&request->training_set, config).values[0];
    lw_json_set(&result->details, "top", lw_json_create_size(column_count));
    return LW_OK;
}

const lw_method lw_method_residual_gru = {.name = "residual-gru",
                                          .option_group = &table_gru_options,
                                          .fit_graph = fit_residual_gru,
                                          .resume_fit = resume_network};
const lw_method lw_method_table_gru = {.name = "gru",
                                       .option_group = &table_gru_options,
                                       .fit_graph = fit_gru,
                                       .resume_fit = resume_network};
