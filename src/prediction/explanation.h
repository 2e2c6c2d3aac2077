/* Explanations: the importance of each input, and of each segment or past step, for a prediction.
 */
#pragma once

#include "data/table_writer.h"
#include "model/model.h"

/* Zero-initialize it. It borrows the model and the selected curves. */
typedef struct {
    const lw_model *model;
    lw_curve_selection selection;
    size_t
        position_count;  /* the past steps of a series, latest first, or the segments of a curve */
    size_t weight_count; /* per example: the input count + position_count */
    /* [example][weight_count]: one weight per input, then one per position. Each set sums to 1,
     * unless nothing had an effect. A curve's positions are those of its most important input. */
    float *weights;
} lw_explanations;

typedef enum {
    LW_INPUT_ATTENTION,   /* [window][signal] */
    LW_TEMPORAL_ATTENTION /* [window][window] */
} lw_attention_type;

/* Explains the prediction of each curve in `selection`. Leaves `explanations` empty for a case
 * base. The caller frees it, even after a failure. */
lw_status lw_compute_explanations(const lw_model *model, lw_curve_selection selection,
                                  const lw_context *context, lw_explanations *explanations,
                                  lw_error *error);
/* Builds in the empty `graph`, which the caller frees, a graph that outputs the model's attention
 * weights of `type`. It stays empty if the model has no such attention. */
lw_status lw_extract_attention_graph(const lw_model *model, lw_attention_type type, lw_graph *graph,
                                     lw_error *error);
/* Adds to the current row the columns that explain the curve at `selection_index`, or empty cells
 * for LW_NONE. */
void lw_write_explanation(lw_table_writer *writer, const lw_explanations *explanations,
                          size_t selection_index);
/* Frees the weights. */
void lw_explanations_free(lw_explanations *explanations);

/* Returns the weight_count weights of the curve at `selection_index`, borrowed. */
static inline float *lw_explanations_get_weights(const lw_explanations *explanations,
                                                 size_t selection_index) {
    return explanations->weights + selection_index * explanations->weight_count;
}

/* Returns the curve at `selection_index`, borrowed. */
static inline const lw_curve *lw_explanations_get_curve(const lw_explanations *explanations,
                                                        size_t selection_index) {
    return &explanations->selection.curves[explanations->selection.indices[selection_index]];
}
