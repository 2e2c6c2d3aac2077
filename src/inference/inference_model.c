#include "inference/inference_model.h"

/* Instruction sets round differently; a defect changes an output far more. */
static const float self_test_tolerance = 2e-3F;

size_t lw_inference_get_output_width(const lw_inference_model *model) {
    return model->case_base ? lw_schema_get_output_count(&model->schema)
                            : lw_shape_get_size(lw_graph_get_output_shape(&model->graph));
}

double lw_inference_get_output_offset(const lw_inference_model *model, const lw_curve *curve) {
    return model->schema.kind == LW_INPUT_SERIES
               ? lw_get_sample(curve->samples, curve->step_count, curve->step_count - 1)
               : model->scale.offset;
}

double lw_get_novelty_score(const lw_inference_model *model, const float *output) {
    size_t output_count = lw_schema_get_output_count(&model->schema);
    return lw_inference_get_output_width(model) > output_count ? (double)output[output_count] : 0;
}

bool lw_is_within_self_test_tolerance(float actual, float expected) {
    return fabsf(actual - expected) <= self_test_tolerance * fmaxf(1, fabsf(expected));
}
