/* Group commit: the thread that finds no commit in progress commits every pending batch. */
#pragma once

#include "station/core/record_batch.h"

/* Returns once the `batches` are on the disk, in one transaction with those of other threads. A
 * duplicate record gets the predictions of its original, marked as a duplicate. A batch whose
 * commit has finished is not stored again, and gives the same status. */
lw_status lw_commit_batches(lw_station *station, lw_record_batch *batches, size_t batch_count,
                            lw_error *error);
/* Calls lw_commit_batches, and then frees the batches whether or not it succeeded. */
lw_status lw_commit_and_free_batches(lw_station *station, lw_record_batch *batches,
                                     size_t batch_count, lw_error *error);
