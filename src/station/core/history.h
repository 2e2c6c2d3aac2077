/* The stored readings of one machine, which a forecast takes as its input. */
#pragma once

#include "data/schema.h"
#include "store/store.h"

/* The name of a history in notes. */
#define LW_HISTORY_NAME "the history"

/* Fills the empty `table` with the readings of the machine `id` before the record `end_record`, in
 * a transaction of its own. It reads twice the window of `schema`, since some readings may have
 * arrived late. Those that were supplied as training data come first, whenever they arrived. */
lw_status lw_read_history(lw_store *store, const lw_schema *schema, const char *recipe,
                          const char *id, int64_t end_record, lw_table *table, lw_error *error);
