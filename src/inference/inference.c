#include "inference/inference.h"

const float *lw_inference_run_graph(lw_inference_workspace *workspace, const lw_curve *curve) {
    lw_executor_run_forward(&workspace->executor, curve, 1, 0);
    return lw_executor_get_output(&workspace->executor, 0);
}

const float *lw_inference_search_cases(lw_inference_workspace *workspace, const lw_curve *curve) {
    lw_case_search_predict(&workspace->search, curve, workspace->class_probabilities);
    return workspace->class_probabilities;
}

lw_status lw_inference_predict(lw_inference_workspace *workspace, const lw_curve *curve,
                               lw_answer *answer) {
    lw_diagnostics *diagnostics = &workspace->diagnostics;
    *diagnostics = (lw_diagnostics){.validity = LW_VALID};
    lw_validate_input(&workspace->model->schema, curve, diagnostics);
    if (diagnostics->validity == LW_INVALID)
        return LW_BAD_DATA;
    *answer = lw_postprocess_output(workspace->model, workspace->limits, curve, diagnostics,
                                    workspace->compute_output(workspace, curve), workspace->values);
    return LW_OK;
}
