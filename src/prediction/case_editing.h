/* Listing, adding and removing the cases of a case base. */
#pragma once

#include "model/model.h"
#include "readers/read_config.h"

/* Fills the empty `table`, which the caller frees, with the cases of `model`, and with a column for
 * each choice that its codebook decodes. */
lw_status lw_list_cases(const lw_model *model, lw_table *table, lw_error *error);

/* These two lock the model file at `model_path`, and replace it atomically if the whole edit
 * succeeds. `arguments` and `ids` are NULL-terminated. */

/* Adds the cases of the one file that `arguments` names, or one case from NAME=VALUE terms. */
lw_status lw_add_cases(const char *model_path, const char *const *arguments,
                       const lw_read_config *read_config, const lw_context *context,
                       lw_error *error);
/* Removes the cases with these `ids`. */
lw_status lw_remove_cases(const char *model_path, const char *const *ids, const lw_context *context,
                          lw_error *error);
