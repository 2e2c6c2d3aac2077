/* The JSON form of all of a model but its tensors' values. docs/model-file.md lists the members.
 * Each lw_serialize function returns a value for the caller to release, or NULL if out of memory.
 */
#pragma once

#include "model/model.h"

/* Returns the whole model header. */
json_t *lw_serialize_model_header(const lw_model *model);
/* Returns the header's member `columns`. */
json_t *lw_serialize_schema(const lw_schema *schema);
/* Returns the header's member `scale`, which is JSON's null for a classifier. */
json_t *lw_serialize_target_scale(const lw_model *model);
/* Fills the zeroed `model` from `header`, which it modifies. The tensors are allocated and zero.
 * `file_size`, in bytes, bounds the size of a case base. Free `model` even if this fails. */
lw_status lw_parse_model_header(json_t *header, size_t file_size, lw_model *model, lw_error *error);
