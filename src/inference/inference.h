/* Predicting one example, in memory that the caller provides. */
#pragma once

#include "cases/case_search.h"
#include "graph/executor.h"
#include "inference/postprocessing.h"

typedef struct lw_inference_workspace lw_inference_workspace;

/* All the state of one thread's predictions. The caller sets it up, and owns what it points to. */
struct lw_inference_workspace {
    const lw_inference_model *model;
    lw_decision_limits limits;
    /* lw_inference_run_graph or lw_inference_search_cases; the C export contains only that one */
    const float *(*compute_output)(lw_inference_workspace *workspace, const lw_curve *curve);
    lw_executor executor;       /* for a graph, with a batch size of 1 */
    lw_case_search search;      /* for a case base */
    float *class_probabilities; /* for a case base: one for each class */
    double *values;             /* LW_VALUES_PER_OUTPUT for each of the schema's outputs */
    lw_diagnostics diagnostics; /* of the last prediction */
};

/* Returns the raw output of the model's graph for `curve`, valid until the next call. */
const float *lw_inference_run_graph(lw_inference_workspace *workspace, const lw_curve *curve);
/* Returns the class probabilities of the model's case base for `curve`, valid likewise. */
const float *lw_inference_search_cases(lw_inference_workspace *workspace, const lw_curve *curve);
/* Validates `curve` and writes its prediction to `answer`, which points into the workspace. Returns
 * LW_BAD_DATA, with `answer` unchanged, if it is invalid. Sets workspace->diagnostics in both
 * cases.
 */
lw_status lw_inference_predict(lw_inference_workspace *workspace, const lw_curve *curve,
                               lw_answer *answer);
