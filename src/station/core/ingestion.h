/* Ingestion: from a message to a batch of records with their predictions. */
#pragma once

#include "station/core/record_batch.h"

/* Routes `message` to its recipe's model, parses it and predicts its records. A message that cannot
 * be predicted gives a record with the reason, so this fails only if `message.id` is invalid, or
 * if memory or the store fails. The caller commits and frees `batch`. A forecast's batch is
 * committed here already, because the next reading depends on it. */
lw_status lw_ingest_message(lw_station *station, lw_message message, lw_record_batch *batch,
                            lw_error *error);
