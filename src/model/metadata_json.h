/* The JSON form of the training metadata: the member `record` of a model file. */
#pragma once

#include "model/model.h"

/* Returns the report of `model` with its typed metadata added, for the caller to release; NULL if
 * out of memory. */
json_t *lw_serialize_training_metadata(const lw_model *model);
/* Fills the zeroed metadata of `model`, whose schema is already parsed, from the object `record`.
 * Removes the members that have a typed field from `record`, and keeps the rest as the report. */
lw_status lw_parse_training_metadata(json_t *record, lw_model *model, lw_error *error);
