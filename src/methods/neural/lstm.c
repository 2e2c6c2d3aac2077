/* The reference network for fastening curves: LSTM 256, dropout, LSTM 64, dropout, and a softmax
 * layer on the last step. */
#include "graph/operators.h"
#include "methods/neural/layers.h"
#include "methods/neural/trainer.h"

typedef struct {
    lw_trainer_config trainer;
    double dropout_rate; /* NAN for the default */
} lstm_config;

static const lw_option_subgroup subgroups[] = {
    {&lw_trainer_options, offsetof(lstm_config, trainer)},
    {&lw_dropout_options, offsetof(lstm_config, dropout_rate)}};

static const lw_option_group lstm_options = {.config_size = sizeof(lstm_config),
                                             LW_SUBGROUPS(subgroups)};

static const lw_trainer_defaults trainer_defaults = {.step_count = 2000, .learning_rate = 3e-3};
static const lw_integer_list default_unit_counts = {.values = {256, 64}, .value_count = 2};
static const double default_dropout_rate = 0.2;

static lw_status fit_lstm(const lw_fit_request *request, const void *method_config,
                          lw_fit_result *result, lw_error *error) {
    const lstm_config *config = method_config;
    const lw_integer_list *unit_counts = config->trainer.unit_counts.value_count
                                             ? &config->trainer.unit_counts
                                             : &default_unit_counts;
    lw_graph *graph = &result->graph;
    LW_TRY(lw_add_constrained_resample_node(&request->training_set, &request->preprocessing,
                                            (lw_resample_constraints){.can_skip_padding = true},
                                            graph, error));
    size_t step_count = lw_graph_get_output_shape(graph).step_count;
    size_t node = 0;
    for (size_t layer = 0; layer < unit_counts->value_count; layer++) {
        node = lw_graph_add_node(
            graph, (lw_node_spec){.op = &lw_op_recurrent,
                                  .inputs = {node},
                                  .settings = {LW_CELL_LSTM, (double)unit_counts->values[layer]}});
        if (layer + 1 == unit_counts->value_count)
            node = lw_add_last_step(graph, node, step_count);
        node = lw_add_dropout_layer(graph, node, config->dropout_rate, default_dropout_rate);
    }
    return lw_train_network(request, &config->trainer, node, trainer_defaults, result, error);
}

static lw_status resume_lstm(const lw_fit_request *request, const void *method_config,
                             const lw_warm_start *warm_start, lw_fit_result *result,
                             lw_error *error) {
    const lstm_config *config = method_config;
    return lw_resume_network(request, &config->trainer, warm_start, trainer_defaults, result,
                             error);
}

const lw_method lw_method_lstm = {.name = "lstm",
                                  .option_group = &lstm_options,
                                  .fit_graph = fit_lstm,
                                  .resume_fit = resume_lstm};
