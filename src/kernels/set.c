/* The kernel table of one instruction set. The build compiles this file once per instruction set,
 * with its name in LW_SET_NAME and its symbol in LW_SET_SYMBOL. */
#include "kernels/vector/attention.h"
#include "kernels/vector/cells.h"
#include "kernels/vector/dtw.h"
#include "kernels/vector/elementwise.h"
#include "kernels/vector/gemm.h"
#include "kernels/vector/pooling.h"
#include "kernels/vector/splits.h"

const lw_kernels LW_SET_SYMBOL = {
    .name = LW_SET_NAME,
    .lane_count = LANES,
    .panel_width = PANEL,
    .multiply_matrices = multiply_matrices,
    .cell_forward = {run_rnn_forward, run_gru_forward, run_lstm_forward},
    .cell_backward = {run_rnn_backward, run_gru_backward, run_lstm_backward},
    .add_scaled = add_scaled,
    .multiply_elements = multiply_elements,
    .add_rows = add_rows,
    .max_pool_forward = run_max_pool_forward,
    .max_pool_backward = run_max_pool_backward,
    .compute_lrn_scales = compute_lrn_scales,
    .copy_rows = copy_rows,
    .mask_by_sign = mask_by_sign,
    .apply_dropout = apply_dropout,
    .sum_squares = sum_squares,
    .apply_adam = apply_adam,
    .attention_forward = run_attention_forward,
    .attention_backward = run_attention_backward,
    .compute_dot_products = compute_dot_products,
    .softmax_forward = run_softmax_forward,
    .softmax_backward = run_softmax_backward,
    .gather_values = gather_values,
    .sum_weights_below = sum_weights_below,
    .compute_clamped_distances = compute_clamped_distances,
    .pool_rocket_features = pool_rocket_features,
    .pool_hydra_features = pool_hydra_features,
    .compute_dtw_lower_bound = compute_dtw_lower_bound,
    .compute_dtw_distances = compute_dtw_distances,
};
