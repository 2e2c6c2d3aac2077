/* The JSON forms in which predictions are stored and leave the station. */
#pragma once

#include "station/core/record_batch.h"

/* Writes the objects of the JSON Lines `lines` as one JSON array to the empty `array`. */
void lw_format_json_array(const char *lines, lw_buffer *array);
/* Writes the predictions of `records` as one JSON array to the empty `array`. */
void lw_format_predictions(const lw_record *records, size_t record_count, lw_buffer *array);
/* Appends the rows of a committed `record` to `lines`, each with its "verdict_id". */
void lw_format_verdicts(const lw_record *record, lw_buffer *lines);

/* Replaces the predictions of `record` with a row that has none. `verdict` may be NULL. */
void lw_record_mark_unpredicted(lw_record *record, const char *verdict, const char *note);
/* Replaces the predictions of `record` with `stored_array`, which lw_format_predictions wrote, and
 * adds the members "duplicate" and "model_version" to each row. */
void lw_record_mark_duplicate(lw_record *record, const char *stored_array);
