/* The novelty score of an example is its distance, in whitened features, to the nearest of a sample
 * of the training examples. It is scaled so that a set fraction of normal validation examples
 * exceeds 1. It does not depend on the method. */
#pragma once

#include "methods/method.h"

/* Fills the empty `graph`, whose one output is the score; it stays empty if there is no fold or
 * `novelty_fraction` is 0. Writes the out-of-fold score of each validation example to
 * `novelty_scores`, indexed by example. */
lw_status lw_fit_novelty_detector(const lw_fit_request *request, const lw_folds *folds,
                                  double novelty_fraction, lw_graph *graph, double *novelty_scores,
                                  lw_error *error);
