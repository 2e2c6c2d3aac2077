/* Neural network training: the epoch loop, the learning rate schedule and early stopping. */
#pragma once

#include "methods/method.h"
#include "methods/neural/trainer_config.h"

/* A method's defaults for the options that lw_trainer_config leaves unspecified. */
typedef struct {
    size_t step_count;    /* the default epoch count gives about this many optimizer steps */
    double learning_rate; /* at its peak */
    bool fits_residual;   /* of a ridge regression */
} lw_trainer_defaults;

/* Appends a dense output layer to the node `feature_node` of `result->graph`, trains the graph and
 * sets `result->details`. With an early-stopping set, it keeps the weights of the epoch with the
 * lowest loss on that set. */
lw_status lw_train_network(const lw_fit_request *request, const lw_trainer_config *config,
                           size_t feature_node, lw_trainer_defaults defaults, lw_fit_result *result,
                           lw_error *error);
/* The same for a copy of the network of `warm_start`, in the empty `result->graph`. The saved
 * weights are kept unless an epoch has a lower early-stopping loss. */
lw_status lw_resume_network(const lw_fit_request *request, const lw_trainer_config *config,
                            const lw_warm_start *warm_start, lw_trainer_defaults defaults,
                            lw_fit_result *result, lw_error *error);
