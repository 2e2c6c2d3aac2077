#include "station/core/outbox.h"

#include "platform/event.h"
#include "platform/filesystem.h"
#include "station/core/station_state.h"

#include <stdlib.h>
#include <string.h>

static lw_output *find_output(const lw_station *station, const char *name) {
    lw_output *output = station->outputs;
    while (output && strcmp(output->name, name) != 0)
        output = output->next;
    return output;
}

static lw_status add_output(lw_station *station, const char *name, lw_output **output,
                            lw_error *error) {
    LW_OWNED lw_output *created = lw_alloc_zeroed(1, sizeof *created);
    if (!created)
        return lw_fail_out_of_memory(error);
    created->event = lw_event_create();
    if (created->event < 0)
        return lw_fail_system_call(error, "create", "an event descriptor");
    lw_format_string(created->name, sizeof created->name, "%s", name);
    created->next = station->outputs;
    *output = lw_move_pointer(&created);
    station->outputs = *output;
    return LW_OK;
}

lw_status lw_open_output(lw_station *station, const char *name, lw_output **output,
                         lw_error *error) {
    lw_mutex_lock(&station->mutex);
    *output = find_output(station, name);
    lw_status status = *output ? LW_OK : add_output(station, name, output, error);
    lw_mutex_unlock(&station->mutex);
    return status;
}

lw_status lw_read_deliveries(lw_station *station, const lw_output *output, size_t max_count,
                             lw_delivery_batch *batch, lw_error *error) {
    lw_store *store = station->queue_reader;
    lw_store_begin_transaction(store, LW_STORE_READ);
    lw_store_read_outbox(store, output->name, output->last_sent, max_count, batch);
    return lw_store_end_transaction(store, error);
}

void lw_confirm_deliveries(lw_output *output, int64_t last) {
    int64_t previous = output->last_confirmed;
    while (previous < last &&
           !atomic_compare_exchange_weak(&output->last_confirmed, &previous, last))
        continue;
}

void lw_rewind_output(lw_output *output) {
    output->last_sent = output->last_confirmed;
}

void lw_notify_output(lw_station *station, const char *name, int64_t number) {
    lw_output *output = find_output(station, name);
    if (!output)
        return;
    output->last_committed = number;
    lw_event_notify(output->event);
}

void lw_clear_confirmed_deliveries(lw_station *station) {
    lw_store *store = station->writer;
    for (lw_output *output = station->outputs; output; output = output->next) {
        int64_t last = output->last_confirmed;
        if (last == output->last_cleared)
            continue;
        lw_store_begin_transaction(store, LW_STORE_WRITE);
        lw_store_clear_outbox(store, output->name, last);
        if (lw_store_end_transaction(store, NULL) == LW_OK)
            output->last_cleared = last;
    }
}

void lw_wake_outputs(const lw_station *station) {
    for (const lw_output *output = station->outputs; output; output = output->next)
        lw_event_notify(output->event);
}

void lw_free_outputs(lw_station *station) {
    while (station->outputs) {
        lw_output *output = station->outputs;
        station->outputs = output->next;
        lw_close_descriptor(&output->event);
        free(output);
    }
}
