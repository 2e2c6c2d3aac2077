/* The translation of each operator to ONNX. A translation reads x, or x and x2, each shaped
 * [batch][steps][features], and sets y. It may also use:
 *
 *     raw, T          the samples, [batch][channels][T]
 *     full_curve      the same, with missing samples interpolated
 *     batch_size      an array of one element
 *     padding_steps   an array of one element: how many leading steps of x are padding
 *     $in_steps, $in_width, $out_steps, $out_width, $end (past any index), $nan */
#pragma once

#include "export/onnx_builder.h"
#include "graph/operators.h"
#include "inference/alarm.h"
#include "inference/inference_model.h"

/* Adds the translation of `node`. Returns LW_BAD_DATA if its operator has none. */
lw_status lw_translate_node(lw_onnx_builder *builder, const lw_node *node, lw_error *error);

/* Sets `interpolated` from `with_gaps`, which is shaped as raw is, as lw_interpolate_sample does.
 * Also sets `n` to its length, `t` to its step indices and `is_valid` to its mask. */
void lw_translate_interpolation(lw_onnx_builder *builder);
/* Sets `verdict`, a string for each example, from raw, full_curve, the graph's y, `prediction` and,
 * for the intervals of a table's rows, `added_variance`. */
void lw_translate_verdict(lw_onnx_builder *builder, const lw_inference_model *model,
                          lw_decision_limits limits);

/* Each of these translates builder->node, whose operator it is named after. In onnx_features.c: */
void lw_translate_resample(lw_onnx_builder *builder);
void lw_translate_terms(lw_onnx_builder *builder);
void lw_translate_summary(lw_onnx_builder *builder);
void lw_translate_rocket(lw_onnx_builder *builder);
void lw_translate_quantiles(lw_onnx_builder *builder);
/* In onnx_sequences.c: */
void lw_translate_recurrent(lw_onnx_builder *builder);
void lw_translate_convolution(lw_onnx_builder *builder);
void lw_translate_encoder(lw_onnx_builder *builder);
void lw_translate_decoder(lw_onnx_builder *builder);
/* In onnx_forest.c: */
void lw_translate_forest(lw_onnx_builder *builder);
