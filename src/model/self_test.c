#include "model/self_test.h"

enum { STEP_COUNT = 24 };

lw_status lw_self_test_init(lw_self_test *test, const lw_model *model, lw_error *error) {
    test->input = (lw_tensor){.name = "curve",
                              .row_count = model->inference.schema.input_count,
                              .column_count = STEP_COUNT,
                              .type = LW_F64};
    test->expected_output = (lw_tensor){
        .name = "answer", .row_count = 1, .column_count = lw_model_get_output_width(model)};
    test->input.data = lw_alloc_zeroed(lw_tensor_count_bytes(&test->input), 1);
    test->expected_output.data = lw_alloc_zeroed(lw_tensor_count_bytes(&test->expected_output), 1);
    return test->input.data && test->expected_output.data ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status compute_output(const lw_self_test *test, const lw_model *model, float *output,
                                lw_error *error) {
    const lw_curve curve = {
        .samples = test->input.data, .step_count = STEP_COUNT, .channel_stride = STEP_COUNT};
    const size_t curve_index = 0;
    lw_curve_selection selection = {.curves = &curve, .indices = &curve_index, .count = 1};
    return lw_model_compute_outputs(model, selection, NULL, NULL, output, error);
}

lw_status lw_self_test_generate(lw_self_test *test, const lw_model *model, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    double *samples = test->input.data;
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        const lw_input *input = &schema->inputs[channel];
        for (size_t step = 0; step < STEP_COUNT; step++)
            *samples++ = input->min + (input->max - input->min) *
                                          (0.45 + 0.3 * sin(0.4 * (double)step + (double)channel));
    }
    return compute_output(test, model, test->expected_output.data, error);
}

lw_status lw_self_test_verify(const lw_self_test *test, const lw_model *model, lw_error *error) {
    const float *expected = test->expected_output.data;
    LW_OWNED float *actual = lw_alloc_zeroed(test->expected_output.column_count, sizeof *actual);
    if (!actual)
        return lw_fail_out_of_memory(error);
    LW_TRY(compute_output(test, model, actual, error));
    for (size_t index = 0; index < test->expected_output.column_count; index++)
        if (!lw_is_within_self_test_tolerance(actual[index], expected[index]))
            return lw_fail(error, LW_BAD_DATA,
                           "the self-test failed on this machine: output %zu is %g; expected %g",
                           index, (double)actual[index], (double)expected[index]);
    return LW_OK;
}

void lw_self_test_free(lw_self_test *test) {
    lw_tensor_free(&test->input);
    lw_tensor_free(&test->expected_output);
}
