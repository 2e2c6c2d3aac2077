/* The state that connectors keep across restarts. All functions run within a transaction. */
#pragma once

#include "base/string_set.h"
#include "store/store.h"

typedef enum { LW_FILE_PENDING, LW_FILE_INGESTED, LW_FILE_SKIPPED } lw_file_outcome;

/* Returns a watched file's outcome. `path` is relative to the watched directory. `state` is the
 * file's size and modification time; a file whose state differs from the stored one is pending. */
lw_file_outcome lw_store_get_file_outcome(lw_store *store, const char *path, const char *state);
/* Stores the outcome of the file `path` in this `state`. */
void lw_store_set_file_outcome(lw_store *store, const char *path, const char *state,
                               lw_file_outcome outcome);

/* Records the MQTT topic filter `filter`, and adds every other one that the station has ever
 * subscribed to to `previous_filters`. */
void lw_store_record_subscription(lw_store *store, const char *filter,
                                  lw_string_set *previous_filters);
