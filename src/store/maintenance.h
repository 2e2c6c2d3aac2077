/* Retention, checkpoints and the write probe. Each function runs its own transactions. */
#pragma once

#include "store/store.h"

/* Deletes the unlabelled records among the next batch after the record number `*cursor` that are
 * older than `cutoff_time` (seconds since the Unix epoch), and advances `*cursor`. A pass starts at
 * 0 and ends at the first record that has not expired, where `*cursor` becomes 0 again; it visits
 * each record once. */
lw_status lw_store_delete_expired(lw_store *store, double cutoff_time, int64_t *cursor,
                                  lw_error *error);

/* Copies the write-ahead log into the main file if nothing was written for `idle_seconds`. */
void lw_store_checkpoint_if_idle(lw_store *store, double idle_seconds);

/* Tests whether the store can commit a write of the size of a few records. */
lw_status lw_store_probe_write(lw_store *store, lw_error *error);
