/* Outputs a network's gradients for check_peers.py, since the public API does not expose them.
 *
 *   gradients MODEL NODES STEPS... < curves and output gradients > outputs and gradients
 *
 * It runs the model's first NODES nodes on one curve for each STEPS. In: each curve as doubles,
 * then the gradient of each output as floats. Out, as floats: the outputs, then each trainable
 * tensor's gradient.
 * The names of those tensors go to standard error. */
#include "graph/executor.h"
#include "model/model.h"

#include <stdio.h>
#include <stdlib.h>

static void require_condition(bool condition, const char *message) {
    if (condition)
        return;
    fprintf(stderr, "gradients: %s\n", message);
    exit(1);
}

static lw_curve read_curve(size_t step_count, size_t channel_count) {
    double *samples = lw_alloc_zeroed(step_count * channel_count, sizeof *samples);
    require_condition(samples && fread(samples, sizeof *samples, step_count * channel_count,
                                       stdin) == step_count * channel_count,
                      "standard input ends within a curve");
    return (lw_curve){samples, step_count, step_count};
}

int main(int argc, char **argv) {
    require_condition(argc > 3 && argc <= 3 + LW_MAX_PASS_SIZE,
                      "usage: gradients MODEL NODES STEPS...");
    lw_error error;
    lw_model *model;
    require_condition(lw_model_load(argv[1], &model, &error) == LW_OK, error.message);
    lw_graph *graph = &model->inference.graph;
    graph->node_count = lw_min(graph->node_count, strtoul(argv[2], NULL, 10));
    size_t curve_count = (size_t)argc - 3;
    size_t output_count = lw_shape_get_size(lw_graph_get_output_shape(graph));
    lw_curve curves[LW_MAX_PASS_SIZE];
    for (size_t i = 0; i < curve_count; i++)
        curves[i] = read_curve(strtoul(argv[3 + i], NULL, 10), model->inference.schema.input_count);
    lw_executor executor = {0};
    float *gradient = lw_alloc_aligned(graph->parameter_count, sizeof *gradient);
    require_condition(gradient, "out of memory");
    for (size_t i = 0; i < graph->parameter_count; i++)
        gradient[i] = 0;
    require_condition(lw_graph_pack_weights(graph, true, &error) == LW_OK &&
                          lw_executor_init(&executor, graph, curve_count, true, &error) == LW_OK,
                      error.message);
    lw_executor_run_forward(&executor, curves, curve_count, 0);
    for (size_t i = 0; i < curve_count; i++) {
        fwrite(lw_executor_get_output(&executor, i), sizeof(float), output_count, stdout);
        require_condition(fread(lw_executor_get_output_gradient(&executor, i), sizeof(float),
                                output_count, stdin) == output_count,
                          "standard input ends within an output gradient");
    }
    lw_executor_run_backward(&executor, gradient);
    for (lw_tensor_iterator iterator = {graph}; lw_tensor_iterator_advance(&iterator);) {
        if (!(iterator.tensor->flags & LW_TENSOR_TRAINABLE))
            continue;
        fwrite(gradient + iterator.tensor->parameter_offset, sizeof(float),
               lw_tensor_count_elements(iterator.tensor), stdout);
        fprintf(stderr, iterator.tensor->layer_number ? "%zu.%s.%s.%zu\n" : "%zu.%s.%s\n",
                iterator.node_index, graph->nodes[iterator.node_index].op->name,
                iterator.tensor->name, iterator.tensor->layer_number);
    }
    return 0;
}
