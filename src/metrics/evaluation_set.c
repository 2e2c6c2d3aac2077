#include "metrics/evaluation_set.h"

lw_value_pair lw_get_value_pair(const lw_inference_model *model, lw_evaluation_set set, size_t row,
                                size_t output_index) {
    size_t output_count = set.examples->output_count;
    size_t example = set.example_indices.indices[row];
    double change = model->scale.factor * (double)set.outputs[row * output_count + output_index];
    return (lw_value_pair){
        .target = set.examples->targets[example * output_count + output_index],
        .predicted =
            lw_inference_get_output_offset(model, &set.examples->curves[example]) + change};
}
