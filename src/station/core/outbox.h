/* The transactional outbox, through which every output delivers its verdicts at least once.
 *
 * A connector opens an output and names it in each lw_message. The commit appends the message's
 * verdicts to the outbox in the transaction that stores its records, and notifies the output's
 * event. The connector reads the deliveries in order, sends them, and confirms each one once its
 * receiver has it. After a restart it reads again all that were not confirmed. */
#pragma once

#include "station/core/station.h"
#include "store/queues.h"

#include <stdatomic.h>

typedef struct lw_output lw_output;

/* Lives as long as the station. */
struct lw_output {
    char name[64];
    int event; /* notified when deliveries are committed */
    /* Delivery numbers */
    _Atomic int64_t last_committed; /* since the output was opened */
    _Atomic int64_t last_sent;      /* set by the connector; reading continues after it */
    _Atomic int64_t last_confirmed;
    int64_t last_cleared;
    lw_output *next;
};

/* Finds or creates the output with this name. The store keeps the name, so it must be stable. */
lw_status lw_open_output(lw_station *station, const char *name, lw_output **output,
                         lw_error *error);
/* Fills the empty `batch` with up to `max_count` deliveries that follow `output->last_sent`. */
lw_status lw_read_deliveries(lw_station *station, const lw_output *output, size_t max_count,
                             lw_delivery_batch *batch, lw_error *error);
/* The receiver has every delivery up to and including the number `last`. Does not block. */
void lw_confirm_deliveries(lw_output *output, int64_t last);
/* Makes the next read start at the first unconfirmed delivery, as a new connection must. */
void lw_rewind_output(lw_output *output);

/* Tells the output with this name, if it is open, that the delivery `number` is committed. */
void lw_notify_output(lw_station *station, const char *name, int64_t number);
/* Deletes the confirmed deliveries from the store. Only one thread may call it. */
void lw_clear_confirmed_deliveries(lw_station *station);
/* Notifies the event of every output, so that their threads see a request to stop. */
void lw_wake_outputs(const lw_station *station);
/* Frees the outputs. Only lw_station_destroy calls it. */
void lw_free_outputs(lw_station *station);
