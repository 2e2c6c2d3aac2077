/* The reference network for machine accuracy: a GRU encoder with attention over the signals, and a
 * GRU decoder with attention over the past steps. `gru` has the same layers without attention. */
#include "features/lag_features.h"
#include "graph/gru_stack.h"
#include "methods/neural/layers.h"
#include "methods/neural/trainer.h"

typedef struct {
    size_t encoder_layer_count;
    size_t decoder_layer_count;
    double dropout_rate; /* of the signals; NAN for the default */
    lw_trainer_config trainer;
} encoder_decoder_config;

static const lw_option_spec specs[] = {
    {.info = {"encoder-layers", "N", "forecast networks: GRU layers on the signals (default 6)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_STACK_LAYERS,
     .default_value = "6",
     .field_offset = offsetof(encoder_decoder_config, encoder_layer_count)},
    {.info = {"decoder-layers", "N",
              "forecast networks: GRU layers on the past targets (default 5)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_STACK_LAYERS,
     .default_value = "5",
     .field_offset = offsetof(encoder_decoder_config, decoder_layer_count)}};

static const lw_option_subgroup subgroups[] = {
    {&lw_dropout_options, offsetof(encoder_decoder_config, dropout_rate)},
    {&lw_trainer_options, offsetof(encoder_decoder_config, trainer)}};

static const lw_option_group encoder_decoder_options = {
    .config_size = sizeof(encoder_decoder_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};

static const lw_trainer_defaults trainer_defaults = {.step_count = 4000, .learning_rate = 1e-3};
static const double default_dropout_rate = 0.4;

/* The nodes of lw_add_series_sequences */
enum { SIGNAL_NODE, DIFFERENCE_NODE };

/* The three values of --units. */
typedef struct {
    double encoder_units; /* of its first layer; the others have one per signal */
    double decoder_units;
    double attention_units;
} layer_sizes;

/* Adds the input sequences and the signals' dropout, and writes the index of the encoder's input.
 */
static lw_status add_input_nodes(const lw_fit_request *request,
                                 const encoder_decoder_config *config, lw_graph *graph,
                                 size_t *input_node, lw_error *error) {
    LW_TRY(lw_add_series_sequences(&request->training_set, graph, error));
    *input_node =
        lw_add_dropout_layer(graph, SIGNAL_NODE, config->dropout_rate, default_dropout_rate);
    return LW_OK;
}

static layer_sizes get_layer_sizes(const encoder_decoder_config *config, const lw_graph *graph) {
    const lw_integer_list *unit_counts = &config->trainer.unit_counts;
    size_t window = graph->nodes[SIGNAL_NODE].output_shape.step_count;
    return (layer_sizes){.encoder_units = (double)lw_integer_list_get_value(unit_counts, 0, 32),
                         .decoder_units = (double)lw_integer_list_get_value(unit_counts, 1, window),
                         .attention_units = (double)lw_integer_list_get_value(unit_counts, 2, 32)};
}

static lw_status fit_attention_gru(const lw_fit_request *request, const void *method_config,
                                   lw_fit_result *result, lw_error *error) {
    const encoder_decoder_config *config = method_config;
    lw_graph *graph = &result->graph;
    size_t node;
    LW_TRY(add_input_nodes(request, config, graph, &node, error));
    layer_sizes sizes = get_layer_sizes(config, graph);
    node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_encoder,
                              .inputs = {node},
                              .settings = {(double)config->encoder_layer_count, sizes.encoder_units,
                                           sizes.attention_units}});
    node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_decoder,
                              .inputs = {node, DIFFERENCE_NODE},
                              .settings = {(double)config->decoder_layer_count, sizes.decoder_units,
                                           sizes.attention_units}});
    return lw_train_network(request, &config->trainer, node, trainer_defaults, result, error);
}

static size_t add_gru_layers(lw_graph *graph, size_t node, size_t layer_count,
                             double first_unit_count, double unit_count) {
    for (size_t layer = 0; layer < layer_count; layer++)
        node = lw_graph_add_node(
            graph,
            (lw_node_spec){.op = &lw_op_recurrent,
                           .inputs = {node},
                           .settings = {LW_CELL_GRU, layer ? unit_count : first_unit_count}});
    return node;
}

static lw_status fit_gru(const lw_fit_request *request, const void *method_config,
                         lw_fit_result *result, lw_error *error) {
    const encoder_decoder_config *config = method_config;
    lw_graph *graph = &result->graph;
    size_t node;
    LW_TRY(add_input_nodes(request, config, graph, &node, error));
    layer_sizes sizes = get_layer_sizes(config, graph);
    lw_shape signal_shape = graph->nodes[SIGNAL_NODE].output_shape;
    size_t encoder_node = add_gru_layers(graph, node, config->encoder_layer_count,
                                         sizes.encoder_units, (double)signal_shape.feature_count);
    node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_join, .inputs = {encoder_node, DIFFERENCE_NODE}});
    node = add_gru_layers(graph, node, config->decoder_layer_count, sizes.decoder_units,
                          sizes.decoder_units);
    node =
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_join, .inputs = {node, encoder_node}});
    node = lw_add_last_step(graph, node, signal_shape.step_count);
    return lw_train_network(request, &config->trainer, node, trainer_defaults, result, error);
}

static lw_status resume_network(const lw_fit_request *request, const void *method_config,
                                const lw_warm_start *warm_start, lw_fit_result *result,
                                lw_error *error) {
    const encoder_decoder_config *config = method_config;
    return lw_resume_network(request, &config->trainer, warm_start, trainer_defaults, result,
                             error);
}

const lw_method lw_method_attention_gru = {.name = "attention-gru",
                                           .option_group = &encoder_decoder_options,
                                           .has_attention = true,
                                           .fit_graph = fit_attention_gru,
                                           .resume_fit = resume_network};
const lw_method lw_method_series_gru = {.name = "gru",
                                        .option_group = &encoder_decoder_options,
                                        .fit_graph = fit_gru,
                                        .resume_fit = resume_network};
