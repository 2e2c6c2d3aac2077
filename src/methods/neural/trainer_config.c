#include "methods/neural/trainer_config.h"

#include "backends/backend.h"

static const lw_option_spec trainer_specs[] = {
    {.info = {"epochs", "N",
              "networks: maximum number of epochs (default: 10 to 200, by training set size)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 1e6,
     .requirements = LW_NEEDS_NETWORK,
     .field_offset = offsetof(lw_trainer_config, max_epochs)},
    {.info = {"batch", "N", "networks: examples per batch (default 32)", LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_BATCH_SIZE,
     .requirements = LW_NEEDS_NETWORK,
     .default_value = "32",
     .field_offset = offsetof(lw_trainer_config, batch_size)},
    {.info = {"patience", "N",
              "networks: stop early after N epochs without improvement (default: a third of the "
              "epochs, at least 10)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = 1e6,
     .requirements = LW_NEEDS_NETWORK | LW_NEEDS_VALIDATION,
     .field_offset = offsetof(lw_trainer_config, early_stopping_epochs)},
    {.info = {"learning-rate", "RATE", "networks: peak learning rate of Adam", LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-9,
     .max_value = 1,
     .requirements = LW_NEEDS_NETWORK,
     .field_offset = offsetof(lw_trainer_config, learning_rate)},
    {.info = {"clip", "NORM", "networks: maximum gradient norm (default 1)", LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-6,
     .max_value = 1e9,
     .requirements = LW_NEEDS_NETWORK,
     .default_value = "1",
     .field_offset = offsetof(lw_trainer_config, max_gradient_norm)},
    {.info = {"units", "N,N", "networks: number of units in each layer (lstm: 256,64)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER_LIST,
     .min_value = 1,
     .max_value = 4096,
     .requirements = LW_NEEDS_NETWORK,
     .field_offset = offsetof(lw_trainer_config, unit_counts)},
    {.info = {"baseline", "none|linear",
              "networks: fit the target, or the residual of a ridge regression (the default for "
              "measure)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_CHOICE,
     .jobs = LW_REGRESSION_JOBS,
     .requirements = LW_NEEDS_NETWORK,
     .field_offset = offsetof(lw_trainer_config, baseline)},
    {.info = {"class-weights", "root|balanced|none",
              "networks: weight a class of n examples by 1/sqrt(n) (the default), by 1/n, or "
              "uniformly",
              LW_FOR_TRAIN},
     .type = LW_OPTION_CHOICE,
     .jobs = "classify",
     .requirements = LW_NEEDS_NETWORK,
     .default_value = "root",
     .field_offset = offsetof(lw_trainer_config, class_weighting)}};

const lw_option_group lw_trainer_options = {.config_size = sizeof(lw_trainer_config),
                                            LW_SPECS(trainer_specs)};

static const lw_option_spec dropout_specs[] = {
    {.info = {"dropout", "RATE",
              "networks: dropout rate (lstm: 0.2; the input signals of a forecast: 0.4)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_NUMBER,
     .min_value = 0,
     .max_value = 0.95}};

const lw_option_group lw_dropout_options = {.config_size = sizeof(double), LW_SPECS(dropout_specs)};
