/* Splitters: the strategies by which a job assigns examples to folds. */
#pragma once

#include "validation/folds.h"

/* Everything is borrowed. */
typedef struct {
    const lw_examples *examples;
    lw_indices indices; /* the examples to split; must outlive the folds */
    const lw_schema *schema;
    double validation_fraction; /* of `indices`, in each fold; 0 gives no fold */
    lw_random random;
} lw_split_request;

typedef struct {
    /* The caller frees `folds`, also after a failure. */
    lw_status (*assign_folds)(const lw_split_request *request, lw_folds *folds, lw_error *error);
} lw_splitter;

/* Grouped, and stratified by class. */
extern const lw_splitter lw_class_splitter;
/* For one numeric target. Grouped; without a group column, stratified by target quantile. */
extern const lw_splitter lw_quantile_splitter;
/* As lw_quantile_splitter, but a target with a few repeated values, such as the masses of test
 * weights, is grouped by value: the model must predict values that it was not trained on. */
extern const lw_splitter lw_reference_value_splitter;
/* For windows of series. Chronological if the series share a clock, and otherwise grouped. */
extern const lw_splitter lw_series_splitter;
