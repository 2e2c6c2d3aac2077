/* The options that the neural networks share. */
#pragma once

#include "backends/loss.h"
#include "config/option.h"

/* What a regression network is fitted to, in the order of --baseline. */
typedef enum {
    LW_BASELINE_UNSPECIFIED = -1,
    LW_BASELINE_NONE,  /* the target */
    LW_BASELINE_LINEAR /* the residual of a ridge regression */
} lw_baseline_type;

typedef struct {
    size_t max_epochs; /* LW_NONE to derive it from the training set size */
    size_t batch_size;
    size_t early_stopping_epochs; /* LW_NONE to derive it from the epoch count */
    double learning_rate;         /* at its peak; NAN for the method's default */
    double max_gradient_norm;
    lw_integer_list unit_counts; /* per layer; empty for the method's default */
    lw_baseline_type baseline;
    lw_class_weighting class_weighting;
    const char *backend_name; /* borrowed; NULL for the default backend */
} lw_trainer_config;

/* Describes lw_trainer_config. */
extern const lw_option_group lw_trainer_options;
/* --dropout, for the networks that have dropout layers. Its config is one double, which is NAN if
 * the option is not specified. */
extern const lw_option_group lw_dropout_options;
