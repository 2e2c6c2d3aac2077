/* The JSON export of one run of a Bosch Rexroth tightening controller. Only the graphs of its steps
 * and the requested id, group and recipe are read, since its results would leak the verdict. */
#pragma once

#include "readers/json/token_access.h"

/* Tests whether `value`, which may be NULL, is a run. */
bool lw_is_rexroth_run(const lw_token *value);
/* Concatenates the steps of `run` into one curve in `table`, which has only files[0]. */
lw_status lw_read_rexroth(const lw_token *run, const lw_read_request *request, lw_table *table,
                          lw_error *error);
