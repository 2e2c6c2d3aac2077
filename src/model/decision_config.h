/* The options that set a model's decision limits, with the precedence default < saved in the model
 * < specified. The functions here read the saved values themselves, and accept a NULL `config`,
 * which specifies nothing. */
#pragma once

#include "inference/alarm.h"
#include "model/model.h"

typedef enum {
    LW_LIMIT_SIDE_UNSPECIFIED = -1,
    LW_LIMIT_SIDE_UPPER,
    LW_LIMIT_SIDE_LOWER
} lw_limit_side;

/* A number is NAN if it is not specified. */
typedef struct {
    double max_escape; /* the maximum fraction of nonconforming parts that pass */
    double limit;      /* in the target's units */
    lw_limit_side limit_side;
    double rate_limit; /* in the target's units per step */
} lw_decision_config;

/* --max-escape, --limit, --limit-side and --rate-limit, for an lw_decision_config. */
extern const lw_option_group lw_decision_options;

/* Returns the values that `specified`, which may be NULL, sets. */
lw_decision_config lw_resolve_decision_config(const lw_options *specified);
/* Returns the limits that `config` and the options saved in `model` determine. */
lw_decision_limits lw_resolve_decision_limits(const lw_model *model,
                                              const lw_decision_config *config);
/* Returns the maximum escape rate: as specified, or else as saved, or else 0.01. */
double lw_get_max_escape(const lw_model *model, const lw_decision_config *config);
/* Returns LW_BAD_CALL if `config` does not determine the limits of `model`: --limit requires
 * --limit-side, or the model has no calibration for a new --max-escape. */
lw_status lw_validate_decision_limits(const lw_model *model, const lw_decision_config *config,
                                      lw_error *error);
/* Returns LW_BAD_CALL if `max_escape` is not NAN and the classifier `model` cannot apply it. */
lw_status lw_validate_max_escape(const lw_model *model, double max_escape, lw_error *error);
