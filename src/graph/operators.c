#include "graph/operators.h"

static const lw_operator *const operators[] = {
    &lw_op_resample,    &lw_op_recurrent, &lw_op_dropout, &lw_op_step,           &lw_op_dense,
    &lw_op_convolution, &lw_op_max_pool,  &lw_op_relu,    &lw_op_normalise,      &lw_op_window,
    &lw_op_join,        &lw_op_mix,       &lw_op_softmax, &lw_op_nearest_warped, &lw_op_terms,
    &lw_op_forest,      &lw_op_encoder,   &lw_op_decoder, &lw_op_likeness,       &lw_op_rocket,
    &lw_op_quantiles,   &lw_op_summary,   &lw_op_nearest, &lw_op_temper,
};

const lw_operator *lw_get_operator(size_t index) {
    return index < LW_COUNT(operators) ? operators[index] : NULL;
}
