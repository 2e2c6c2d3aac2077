/* The documents of the HTTP API. Each lw_build_* function sets `*view` to a new reference or to
 * NULL, which the caller releases even after a failure. */
#pragma once

#include "base/json.h"
#include "station/core/station.h"

/* Describes the health faults, the metrics, and each recipe's model, versions and drift. */
lw_status lw_build_status_view(lw_station *station, json_t **view, lw_error *error);
/* Lists the newest records of `recipe`, or of every recipe if it is NULL. */
lw_status lw_build_newest_records_view(lw_station *station, const char *recipe, json_t **view,
                                       lw_error *error);
/* Lists the parts to label: the most uncertain ones alternate with the random sample. */
lw_status lw_build_labelling_queue_view(lw_station *station, const char *recipe, json_t **view,
                                        lw_error *error);
/* Describes the record `number`, with its curves. Returns LW_BAD_CALL if it does not exist. */
lw_status lw_build_record_view(lw_station *station, int64_t number, json_t **view, lw_error *error);

/* Fills the empty `content` with the record `number` as CSV or, if it could not be parsed, with its
 * original bytes. Returns LW_BAD_CALL if it does not exist. */
lw_status lw_read_record_content(lw_station *station, int64_t number, lw_buffer *content,
                                 lw_error *error);
/* Replaces `lines` with the next part of records.csv, which is empty at the end. `*cursor` is the
 * last record so far, and must start at -1 to include the header. */
lw_status lw_read_records_csv(lw_station *station, int64_t *cursor, lw_buffer *lines,
                              lw_error *error);
