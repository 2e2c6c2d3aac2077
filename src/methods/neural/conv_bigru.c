/* The reference network for checkweighers, Conv1D-BiGRU, and its variants: with another recurrent
 * cell or dense layers instead, and with or without the convolutions. */
#include "graph/operators.h"
#include "methods/neural/layers.h"
#include "methods/neural/trainer.h"

typedef struct {
    lw_integer_list filter_counts; /* by layer; a missing value is the default */
    lw_integer_list kernel_sizes;  /* likewise, in steps */
    size_t pool_size;
    size_t normalization_span; /* in filters */
} convolution_config;

/* Each variant's option group describes only the members that it reads. */
typedef struct {
    convolution_config convolution;
    size_t points_per_step; /* of the recurrent layer */
    lw_trainer_config trainer;
} network_config;

static const lw_option_spec convolution_specs[] = {
    {.info = {"filters", "N,N,N",
              "conv-*: filters per channel in each convolution (default 8,16,16)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER_LIST,
     .min_value = 1,
     .max_value = 512,
     .field_offset = offsetof(convolution_config, filter_counts)},
    {.info = {"widths", "N,N,N",
              "conv-*: kernel size of each convolution, in steps (default 5,3,3)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER_LIST,
     .min_value = 1,
     .max_value = 99,
     .field_offset = offsetof(convolution_config, kernel_sizes)},
    {.info = {"pool", "N", "conv-*: size of both max-pooling layers (default 2)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 32,
     .default_value = "2",
     .field_offset = offsetof(convolution_config, pool_size)},
    {.info = {"span", "N",
              "conv-*: filters in the local response normalization, an odd number (default 5)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 99,
     .default_value = "5",
     .field_offset = offsetof(convolution_config, normalization_span)}};

static const lw_option_spec recurrent_specs[] = {
    {.info = {"points", "N", "bi*: points that the recurrent layer reads per step (default 1)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 1000,
     .default_value = "1"}};

static const lw_option_group convolution_options = {.config_size = sizeof(convolution_config),
                                                    LW_SPECS(convolution_specs)};
static const lw_option_group recurrent_options = {.config_size = sizeof(size_t),
                                                  LW_SPECS(recurrent_specs)};

static const lw_option_subgroup conv_recurrent_subgroups[] = {
    {&convolution_options, offsetof(network_config, convolution)},
    {&recurrent_options, offsetof(network_config, points_per_step)},
    {&lw_trainer_options, offsetof(network_config, trainer)}};
static const lw_option_subgroup conv_mlp_subgroups[] = {
    {&convolution_options, offsetof(network_config, convolution)},
    {&lw_trainer_options, offsetof(network_config, trainer)}};
static const lw_option_subgroup bidirectional_subgroups[] = {
    {&recurrent_options, offsetof(network_config, points_per_step)},
    {&lw_trainer_options, offsetof(network_config, trainer)}};

static const lw_option_group conv_recurrent_options = {.config_size = sizeof(network_config),
                                                       LW_SUBGROUPS(conv_recurrent_subgroups)};
static const lw_option_group conv_mlp_options = {.config_size = sizeof(network_config),
                                                 LW_SUBGROUPS(conv_mlp_subgroups)};
static const lw_option_group bidirectional_options = {.config_size = sizeof(network_config),
                                                      LW_SUBGROUPS(bidirectional_subgroups)};

static const lw_trainer_defaults trainer_defaults = {
    .step_count = 20000, .learning_rate = 1e-3, .fits_residual = true};

typedef struct {
    bool has_convolutions;
    bool is_recurrent; /* otherwise it has dense layers */
    lw_cell_type cell_type;
} network_architecture;

/* Adds three convolutions with a skip connection after node 0. Each pooling precedes its ReLU,
 * which gives the same result for half the work. */
static size_t add_convolutions(const convolution_config *config, lw_graph *graph,
                               double channel_count) {
    static const size_t default_filter_counts[] = {8, 16, 16};
    static const size_t default_kernel_sizes[] = {5, 3, 3};
    double pool_size = (double)config->pool_size;
    double filter_count = 0;
    size_t node = 0;
    for (size_t layer = 0; layer < LW_COUNT(default_filter_counts); layer++) {
        if (layer) {
            node = lw_graph_add_node(
                graph,
                (lw_node_spec){.op = &lw_op_max_pool, .inputs = {node}, .settings = {pool_size}});
            node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_relu, .inputs = {node}});
        }
        filter_count = (double)lw_integer_list_get_value(&config->filter_counts, layer,
                                                         default_filter_counts[layer]);
        double kernel_size = (double)lw_integer_list_get_value(&config->kernel_sizes, layer,
                                                               default_kernel_sizes[layer]);
        node = lw_graph_add_node(
            graph, (lw_node_spec){.op = &lw_op_convolution,
                                  .inputs = {node},
                                  .settings = {channel_count, filter_count, kernel_size, 1}});
    }
    size_t skip_node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_convolution,
                              .inputs = {0},
                              .settings = {channel_count, filter_count, 1, pool_size * pool_size}});
    node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_mix, .inputs = {node, skip_node}, .settings = {1, 1}});
    node = lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_relu, .inputs = {node}});
    return lw_graph_add_node(
        graph,
        (lw_node_spec){.op = &lw_op_normalise,
                       .inputs = {node},
                       .settings = {channel_count, (double)config->normalization_span, 1e-4}});
}

/* Adds a bidirectional recurrent layer and a hidden layer after `node`. */
static size_t add_bidirectional_layers(const network_config *config, lw_cell_type cell_type,
                                       lw_graph *graph, size_t node) {
    const lw_integer_list *unit_counts = &config->trainer.unit_counts;
    double unit_count = (double)lw_integer_list_get_value(unit_counts, 0, 24);
    if (config->points_per_step > 1)
        node =
            lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_window,
                                                    .inputs = {node},
                                                    .settings = {(double)config->points_per_step}});
    size_t forward_node =
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_recurrent,
                                                .inputs = {node},
                                                .settings = {cell_type, unit_count, false}});
    size_t backward_node =
        lw_graph_add_node(graph, (lw_node_spec){.op = &lw_op_recurrent,
                                                .inputs = {node},
                                                .settings = {cell_type, unit_count, true}});
    node = lw_graph_add_node(
        graph, (lw_node_spec){.op = &lw_op_join, .inputs = {forward_node, backward_node}});
    return lw_add_hidden_layer(graph, node, lw_integer_list_get_value(unit_counts, 1, 64));
}

static lw_status fit_network(const lw_fit_request *request, const network_config *config,
                             network_architecture architecture, lw_fit_result *result,
                             lw_error *error) {
    const lw_training_set *set = &request->training_set;
    lw_graph *graph = &result->graph;
    size_t pool_size = config->convolution.pool_size;
    lw_resample_constraints constraints = {
        .step_multiple = architecture.has_convolutions ? pool_size * pool_size : 0};
    LW_TRY(
        lw_add_constrained_resample_node(set, &request->preprocessing, constraints, graph, error));
    size_t node = 0;
    if (architecture.has_convolutions)
        node = add_convolutions(&config->convolution, graph, (double)set->examples->channel_count);
    node = architecture.is_recurrent
               ? add_bidirectional_layers(config, architecture.cell_type, graph, node)
               : lw_add_mlp(graph, node, &config->trainer.unit_counts);
    return lw_train_network(request, &config->trainer, node, trainer_defaults, result, error);
}

static lw_status resume_network(const lw_fit_request *request, const void *method_config,
                                const lw_warm_start *warm_start, lw_fit_result *result,
                                lw_error *error) {
    const network_config *config = method_config;
    return lw_resume_network(request, &config->trainer, warm_start, trainer_defaults, result,
                             error);
}

static lw_status fit_conv_bigru(const lw_fit_request *request, const void *config,
                                lw_fit_result *result, lw_error *error) {
    network_architecture architecture = {
        .has_convolutions = true, .is_recurrent = true, .cell_type = LW_CELL_GRU};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_conv_bigru = {.name = "conv-bigru",
                                        .option_group = &conv_recurrent_options,
                                        .fit_graph = fit_conv_bigru,
                                        .resume_fit = resume_network};

static lw_status fit_conv_bilstm(const lw_fit_request *request, const void *config,
                                 lw_fit_result *result, lw_error *error) {
    network_architecture architecture = {
        .has_convolutions = true, .is_recurrent = true, .cell_type = LW_CELL_LSTM};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_conv_bilstm = {.name = "conv-bilstm",
                                         .option_group = &conv_recurrent_options,
                                         .fit_graph = fit_conv_bilstm,
                                         .resume_fit = resume_network};

static lw_status fit_conv_birnn(const lw_fit_request *request, const void *config,
                                lw_fit_result *result, lw_error *error) {
    network_architecture architecture = {
        .has_convolutions = true, .is_recurrent = true, .cell_type = LW_CELL_RNN};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_conv_birnn = {.name = "conv-birnn",
                                        .option_group = &conv_recurrent_options,
                                        .fit_graph = fit_conv_birnn,
                                        .resume_fit = resume_network};

static lw_status fit_conv_mlp(const lw_fit_request *request, const void *config,
                              lw_fit_result *result, lw_error *error) {
    network_architecture architecture = {.has_convolutions = true};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_conv_mlp = {.name = "conv-mlp",
                                      .option_group = &conv_mlp_options,
                                      .fit_graph = fit_conv_mlp,
                                      .resume_fit = resume_network};

static lw_status fit_bigru(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    network_architecture architecture = {.is_recurrent = true, .cell_type = LW_CELL_GRU};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_bigru = {.name = "bigru",
                                   .option_group = &bidirectional_options,
                                   .fit_graph = fit_bigru,
                                   .resume_fit = resume_network};

static lw_status fit_bilstm(const lw_fit_request *request, const void *config,
                            lw_fit_result *result, lw_error *error) {
    network_architecture architecture = {.is_recurrent = true, .cell_type = LW_CELL_LSTM};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_bilstm = {.name = "bilstm",
                                    .option_group = &bidirectional_options,
                                    .fit_graph = fit_bilstm,
                                    .resume_fit = resume_network};

static lw_status fit_birnn(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error) {
    network_architecture architecture = {.is_recurrent = true, .cell_type = LW_CELL_RNN};
    return fit_network(request, config, architecture, result, error);
}

const lw_method lw_method_birnn = {.name = "birnn",
                                   .option_group = &bidirectional_options,
                                   .fit_graph = fit_birnn,
                                   .resume_fit = resume_network};
