/* Label noise detection: finding the labels that may be wrong. */
#pragma once

#include "training/train_config.h"

/* Cross-validates a classifier on the curves at `path`. Fills the empty `table`, which the caller
 * frees, with one row per validated curve, by descending label noise score. `config` is for a job
 * with curves and classes. */
lw_status lw_audit_labels(const char *path, const lw_train_config *config, lw_table *table,
                          lw_error *error);
