/* Target leakage: an input that is a flag or code derived from the target, such as the verdict of
 * the controller that recorded the curve. A continuous signal is never reported, however well it
 * predicts the target. */
#pragma once

#include "data/grouping.h"
#include "data/schema.h"

/* Sets leaks[i] for each input i of `schema`. `conforming_label` may be NULL; see
 * lw_find_conforming_class. */
lw_status lw_find_leaking_inputs(const lw_grouping *grouping, const lw_schema *schema,
                                 const lw_column *target, const char *conforming_label, bool *leaks,
                                 lw_error *error);
/* Fails with LW_BAD_DATA, naming the columns, if any input leaks. */
lw_status lw_check_target_leakage(const lw_grouping *grouping, const lw_schema *schema,
                                  const lw_column *target, const char *conforming_label,
                                  lw_error *error);
