/* Ridge regression on very many features. The features and their Gram matrix are computed once, and
 * shared by all the folds. */
#pragma once

#include "methods/method.h"

/* With more examples than this, there must be fewer features than examples (the primal form). */
enum { LW_MAX_DUAL_EXAMPLES = 4500 };

/* Fits to the features that result->graph outputs, appends the nodes that give values or class
 * probabilities, and sets result->details. The penalty is selected on `folds`, or on the method's
 * own if that is NULL. With `folds` it also sets result->out_of_fold_outputs, for each fold with
 * the penalty that is best on the other folds. */
lw_status lw_fit_wide_ridge(const lw_fit_request *request, const lw_folds *folds,
                            lw_fit_result *result, lw_error *error);
