#include "training/input_type.h"

#include "training/input_checks/curve_limits.h"
#include "training/input_checks/series_limits.h"

static const lw_input_type input_types[] = {
    [LW_INPUT_CURVES] = {.has_signals = true, .fit_acceptance_limits = lw_fit_curve_limits},
    [LW_INPUT_SERIES] = {.is_windowed = true, .fit_acceptance_limits = lw_fit_series_limits},
    [LW_INPUT_ROWS] = {0},
};

const lw_input_type *lw_get_input_type(lw_input_kind kind) {
    return &input_types[kind];
}
