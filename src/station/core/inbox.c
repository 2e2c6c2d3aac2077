#include "station/core/inbox.h"

#include "platform/clock.h"
#include "platform/event.h"
#include "station/core/commit.h"
#include "station/core/ingestion.h"
#include "station/core/station_state.h"

#include <math.h>

enum { BATCH_SIZE = 32 };
static const double retry_seconds = 0.5;

const lw_component lw_inbox_component = {.name = "inbox"};

lw_status lw_submit_messages(lw_station *station, const lw_inbox_batch *batch, lw_error *error) {
    lw_error reason;
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    lw_store_append_inbox(station->writer, batch);
    lw_status status = lw_store_end_transaction(station->writer, &reason);
    if (status != LW_OK) {
        lw_set_health_fault(station, &lw_store_component, reason.message);
        return lw_fail(error, status,
                       "the messages were not stored, so they are not acknowledged: %s",
                       reason.message);
    }
    lw_event_notify(station->inbox.event);
    return LW_OK;
}

static lw_status ingest_message(lw_station *station, const lw_inbox_message *queued,
                                lw_record_batch *batch, lw_error *error) {
    *batch = (lw_record_batch){.inbox_number = queued->number, .is_retained = queued->is_retained};
    lw_message message = {.source = queued->source,
                          .recipe = queued->recipe,
                          .content = queued->content,
                          .is_too_large = queued->is_too_large,
                          .output = queued->output,
                          .queued_seconds = fmax(0, lw_get_unix_seconds() - queued->time)};
    return lw_ingest_message(station, message, batch, error);
}

static lw_status process_messages(lw_station *station, size_t *message_count, lw_error *error) {
    LW_AUTO(lw_inbox_batch_free) lw_inbox_batch messages = {0};
    lw_store_begin_transaction(station->queue_reader, LW_STORE_READ);
    lw_store_read_inbox(station->queue_reader, BATCH_SIZE, &messages);
    LW_TRY(lw_store_end_transaction(station->queue_reader, error));
    lw_record_batch batches[BATCH_SIZE];
    lw_status status = LW_OK;
    size_t batch_count = 0;
    while (batch_count < messages.message_count && status == LW_OK) {
        status =
            ingest_message(station, &messages.messages[batch_count], &batches[batch_count], error);
        if (status == LW_OK)
            batch_count++;
        else
            lw_record_batch_free(&batches[batch_count]);
    }
    lw_status commit_status = lw_commit_and_free_batches(station, batches, batch_count, error);
    *message_count = batch_count;
    return commit_status == LW_OK ? status : commit_status;
}

void lw_process_inbox(lw_station *station) {
    while (!station->inbox.is_closed) {
        lw_error reason;
        size_t message_count = 0;
        lw_status status = process_messages(station, &message_count, &reason);
        lw_set_health_fault(station, &lw_inbox_component, status == LW_OK ? NULL : reason.message);
        if (status != LW_OK)
            lw_sleep_seconds(retry_seconds);
        else if (!message_count)
            lw_event_wait(station->inbox.event, -1);
    }
    station->inbox.has_stopped = true;
}

void lw_close_inbox(lw_station *station) {
    station->inbox.is_closed = true;
    lw_event_notify(station->inbox.event);
}

bool lw_has_inbox_stopped(const lw_station *station) {
    return station->inbox.has_stopped;
}

bool lw_is_inbox_empty(lw_station *station) {
    lw_store_begin_transaction(station->queue_reader, LW_STORE_READ);
    size_t message_count = lw_store_count_inbox(station->queue_reader);
    return lw_store_end_transaction(station->queue_reader, NULL) == LW_OK && !message_count;
}
