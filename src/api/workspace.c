/* Predicting curves that are in memory. */
#include "base/parallel.h"
#include "inference/inference.h"
#include "model/decision_config.h"
#include "model/note.h"
#include "training/option_validation.h"

#include <stdlib.h>

struct lw_workspace {
    lw_inference_workspace inference;
    lw_note note;
};

static lw_status init_workspace(const lw_model *model, lw_inference_workspace *workspace,
                                lw_error *error) {
    const lw_inference_model *inference = &model->inference;
    size_t output_count = lw_model_outputs(model);
    *workspace = (lw_inference_workspace){
        .model = inference,
        .limits = lw_resolve_decision_limits(model, NULL),
        .compute_output = inference->case_base ? lw_inference_search_cases : lw_inference_run_graph,
        .class_probabilities = lw_alloc_zeroed(output_count, sizeof(float)),
        .values = lw_alloc_zeroed(output_count, LW_VALUES_PER_OUTPUT * sizeof(double))};
    if (!workspace->class_probabilities || !workspace->values)
        return lw_fail_out_of_memory(error);
    return inference->case_base
               ? lw_case_search_init(&workspace->search, inference->case_base, &inference->schema,
                                     error)
               : lw_executor_init(&workspace->executor, &inference->graph, 1, false, error);
}

lw_status lw_workspace_new(const lw_model *model, lw_workspace **workspace, lw_error *error) {
    *workspace = lw_alloc_zeroed(1, sizeof **workspace);
    if (!*workspace)
        return lw_fail_out_of_memory(error);
    lw_status status = init_workspace(model, &(*workspace)->inference, error);
    if (status != LW_OK)
        lw_workspace_free(lw_move_pointer(workspace));
    return status;
}

lw_status lw_predict(lw_workspace *workspace, const double *samples, size_t steps,
                     lw_answer *answer, lw_error *error) {
    lw_inference_workspace *inference = &workspace->inference;
    const lw_curve curve = {.samples = samples, .step_count = steps, .channel_stride = steps};
    uint64_t float_mode = lw_flush_denormals();
    lw_status status = lw_inference_predict(inference, &curve, answer);
    lw_restore_float_mode(float_mode);
    const char *note =
        lw_format_note(&inference->model->schema, &inference->diagnostics, &workspace->note);
    if (status != LW_OK)
        return lw_fail(error, status, "%s", note);
    answer->note = note;
    return LW_OK;
}

void lw_workspace_free(lw_workspace *workspace) {
    if (!workspace)
        return;
    lw_executor_free(&workspace->inference.executor);
    lw_case_search_free(&workspace->inference.search);
    free(workspace->inference.class_probabilities);
    free(workspace->inference.values);
    free(workspace);
}

/* Large enough to keep the threads busy, and a bound on the memory for any number of curves. */
enum { MAX_BATCH_SIZE = 4096 };

/* The buffers of lw_predict_many. Each but `values` has an element, or a row, for each curve. */
typedef struct {
    lw_curve *curves;
    lw_diagnostics *diagnostics;
    size_t *valid_indices;
    float *outputs;
    double *values;
} batch_buffers;

static void free_batch_buffers(batch_buffers *buffers) {
    free(buffers->curves);
    free(buffers->diagnostics);
    free(buffers->valid_indices);
    free(buffers->outputs);
    free(buffers->values);
}

/* Validates `curve_count` curves, and computes the raw outputs of those that are not invalid. */
static lw_status compute_batch(const lw_model *model, const lw_samples *samples, size_t curve_count,
                               const lw_context *context, batch_buffers *buffers, lw_error *error) {
    lw_curve_selection selection = {.curves = buffers->curves, .indices = buffers->valid_indices};
    for (size_t index = 0; index < curve_count; index++) {
        buffers->curves[index] = (lw_curve){.samples = samples[index].samples,
                                            .step_count = samples[index].steps,
                                            .channel_stride = samples[index].steps};
        buffers->diagnostics[index] = (lw_diagnostics){0};
        lw_validate_input(&model->inference.schema, &buffers->curves[index],
                          &buffers->diagnostics[index]);
        if (buffers->diagnostics[index].validity != LW_INVALID)
            buffers->valid_indices[selection.count++] = index;
    }
    return lw_model_compute_outputs(model, selection, context, "predicting", buffers->outputs,
                                    error);
}

lw_status lw_predict_many(const lw_model *model, const lw_samples *curves, size_t count,
                          const lw_options *options, lw_answer_callback callback, void *user_data,
                          lw_error *error) {
    lw_decision_config config = lw_resolve_decision_config(options);
    LW_TRY(lw_check_job_options(options, LW_FOR_PREDICT, model->job, error));
    LW_TRY(lw_validate_decision_limits(model, &config, error));
    lw_decision_limits limits = lw_resolve_decision_limits(model, &config);
    size_t capacity = lw_min(count, MAX_BATCH_SIZE);
    size_t output_width = lw_model_get_output_width(model);
    LW_AUTO(free_batch_buffers)
    batch_buffers buffers = {
        .curves = lw_alloc_zeroed(capacity, sizeof(lw_curve)),
        .diagnostics = lw_alloc_zeroed(capacity, sizeof(lw_diagnostics)),
        .valid_indices = lw_alloc_zeroed(capacity, sizeof(size_t)),
        .outputs = lw_alloc_zeroed(capacity, output_width * sizeof(float)),
        .values = lw_alloc_zeroed(output_width, LW_VALUES_PER_OUTPUT * sizeof(double))};
    if (!buffers.curves || !buffers.diagnostics || !buffers.valid_indices || !buffers.outputs ||
        !buffers.values)
        return lw_fail_out_of_memory(error);
    for (size_t first = 0; first < count; first += capacity) {
        size_t batch_size = lw_min(capacity, count - first);
        LW_TRY(compute_batch(model, curves + first, batch_size, lw_options_get_context(options),
                             &buffers, error));
        for (size_t index = 0, output_row = 0; index < batch_size; index++) {
            lw_diagnostics *diagnostics = &buffers.diagnostics[index];
            lw_answer answer = {.verdict = "unsure"};
            lw_note note;
            if (diagnostics->validity != LW_INVALID)
                answer = lw_postprocess_output(
                    &model->inference, limits, &buffers.curves[index], diagnostics,
                    buffers.outputs + output_row++ * output_width, buffers.values);
            answer.note = lw_format_note(&model->inference.schema, diagnostics, &note);
            callback(user_data, first + index, &answer);
        }
    }
    return LW_OK;
}
