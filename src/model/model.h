/* A trained model: what prediction reads, and the metadata of its training. */
#pragma once

#include "base/json.h"
#include "graph/batch.h"
#include "inference/inference_model.h"
#include "model/training_metadata.h"

struct lw_model {
    char *job; /* owned; the job's name */
    lw_inference_model inference;
    lw_training_metadata metadata;
    /* Owned, and only for the report of the training run: both are NULL in a loaded model. */
    json_t *seconds; /* each method's training time */
    json_t *charts;  /* the data of the charts, if --report was specified */
};

/* Frees `*model`; for LW_AUTO. */
static inline void lw_model_release(lw_model **model) {
    lw_model_free(*model);
}

/* See lw_inference_get_output_width. */
static inline size_t lw_model_get_output_width(const lw_model *model) {
    return lw_inference_get_output_width(&model->inference);
}

/* See lw_inference_get_output_offset. */
static inline double lw_model_get_output_offset(const lw_model *model, const lw_curve *curve) {
    return lw_inference_get_output_offset(&model->inference, curve);
}

/* Writes the raw output of each selected curve to `outputs`, lw_model_get_output_width floats each.
 * It is lw_graph_predict for a graph or a case base. */
lw_status lw_model_compute_outputs(const lw_model *model, lw_curve_selection selection,
                                   const lw_context *context, const char *stage_name,
                                   float *outputs, lw_error *error);

/* Returns whether the file at `path` starts as a model file does. */
bool lw_is_model_file(const char *path);
/* Parses the content `file` of a model file into a new `*model`, for the caller to free. `name`
 * identifies the file in an error message. */
lw_status lw_model_parse_file(const char *name, const lw_buffer *file, lw_model **model,
                              lw_error *error);
