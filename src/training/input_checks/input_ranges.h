/* Fits the ranges in a schema, which input validation compares an example with. */
#pragma once

#include "data/examples.h"

/* Sets the minimum and maximum length in `schema` to those of the examples at `indices`. */
void lw_fit_length_range(lw_schema *schema, const lw_examples *examples, lw_indices indices);
/* Sets the range and the saturated fraction of each input to the bounds that `fraction` (at most 1)
 * of the curves at `indices` stay within. */
lw_status lw_fit_signal_ranges(lw_schema *schema, const lw_examples *examples, lw_indices indices,
                               double fraction, lw_error *error);
/* Sets the lengths in `schema`, and each input's range, saturated fraction, maximum step change and
 * maximum gap, to those of the examples at `indices`, which must not be empty. */
lw_status lw_fit_input_ranges(lw_schema *schema, const lw_examples *examples, lw_indices indices,
                              lw_error *error);
