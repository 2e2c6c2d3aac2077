/* Requests that query a model with a JSON form. They predict no part, so nothing is stored. */
#pragma once

#include "station/core/deployment.h"

/* `form` is a JSON object. Sets `*document`, which the caller releases even after a failure. */
typedef lw_status (*lw_model_query)(const lw_station *station, const lw_model_version *version,
                                    json_t *form, json_t **document, lw_error *error);

/* Retrieves the cases that are most similar to the attribute values in `form`. */
lw_status lw_run_case_query(const lw_station *station, const lw_model_version *version,
                            json_t *form, json_t **document, lw_error *error);
/* Assigns parts to assemblies. `form` has the tables "assemblies" and "stock" as text, and may have
 * a "tolerance". */
lw_status lw_run_assembly_query(const lw_station *station, const lw_model_version *version,
                                json_t *form, json_t **document, lw_error *error);
