/* Labelling of stored parts. */
#pragma once

#include "base/json.h"
#include "station/core/station.h"

/* Whether training takes `label` as a class or, unless `has_classes`, as anything but a missing
 * number. */
bool lw_is_label(const char *label, bool has_classes);

/* Sets the label of `record`, or removes it if `label` is empty. Returns LW_BAD_CALL if there is no
 * such record. */
lw_status lw_label_record(lw_station *station, int64_t record, const char *label, lw_error *error);
/* Labels stored parts from a data file, such as a laboratory's results or a training file. Each
 * label goes to the latest attempt with its id. Sets `*result` to {"labelled": COUNT, "unknown":
 * [the ids that are not stored]}. Fails, and labels none, if a label is invalid. */
lw_status lw_label_parts(lw_station *station, const char *recipe, const lw_buffer *file,
                         json_t **result, lw_error *error);
