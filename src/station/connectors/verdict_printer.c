#include "station/connectors/verdict_printer.h"

#include "platform/clock.h"
#include "platform/event.h"

#include <string.h>

enum { BATCH_SIZE = 64, MAX_UNCONFIRMED_BATCHES = 64, POLL_MILLISECONDS = 100 };
static const double stall_timeout_seconds = 3;
static const double shutdown_timeout_seconds = 1;

const lw_component lw_printer_component = {.name = "output",
                                           .recovery_message = "standard output has recovered"};

typedef struct {
    int64_t last_delivery;
    uint64_t end_offset; /* in all the bytes written */
} batch_end;

typedef struct {
    lw_station *station;
    lw_station_hooks hooks;
    lw_output *output;
    bool has_backlog; /* the outbox may hold deliveries that were not read yet */
    /* The batch that is being written */
    lw_buffer lines;
    size_t written_length;
    int64_t last_delivery;

    uint64_t total_written_length;
    double last_progress_time;
    double last_confirmation_time;
    batch_end unconfirmed[MAX_UNCONFIRMED_BATCHES];
    size_t unconfirmed_count;
} verdict_printer;

static void free_printer(verdict_printer *printer) {
    lw_buffer_free(&printer->lines);
}

static lw_status read_batch(verdict_printer *printer, lw_error *error) {
    LW_AUTO(lw_delivery_batch_free) lw_delivery_batch batch = {0};
    LW_AUTO(lw_buffer_free) lw_buffer lines = {0};
    LW_TRY(lw_read_deliveries(printer->station, printer->output, BATCH_SIZE, &batch, error));
    for (size_t i = 0; i < batch.delivery_count; i++) {
        lw_buffer_append_string(&lines, batch.deliveries[i].verdicts);
        printer->last_delivery = batch.deliveries[i].number;
    }
    LW_TRY(lw_buffer_check_allocation(&lines, error));
    printer->lines = lines;
    lines = (lw_buffer){0};
    printer->has_backlog = batch.delivery_count > 0;
    if (!printer->has_backlog)
        lw_set_health_fault(printer->station, &lw_printer_component, NULL);
    printer->last_progress_time = lw_get_monotonic_seconds();
    return LW_OK;
}

static void finish_batch(verdict_printer *printer) {
    /* If the list is full, the batch is confirmed together with the one before. */
    printer->unconfirmed_count = lw_min(printer->unconfirmed_count + 1, MAX_UNCONFIRMED_BATCHES);
    printer->unconfirmed[printer->unconfirmed_count - 1] = (batch_end){
        .last_delivery = printer->last_delivery, .end_offset = printer->total_written_length};
    printer->output->last_sent = printer->last_delivery;
    printer->written_length = 0;
    lw_buffer_free(&printer->lines);
}

static lw_status write_lines(verdict_printer *printer, lw_error *error) {
    size_t length = 0;
    LW_TRY(printer->hooks.write_output(printer->lines.bytes + printer->written_length,
                                       printer->lines.length - printer->written_length, &length,
                                       error));
    printer->written_length += length;
    printer->total_written_length += length;
    if (length) {
        printer->last_progress_time = lw_get_monotonic_seconds();
        lw_set_health_fault(printer->station, &lw_printer_component, NULL);
    } else if (lw_get_monotonic_seconds() - printer->last_progress_time > stall_timeout_seconds) {
        lw_set_health_fault(printer->station, &lw_printer_component,
                            "standard output is not being read; its verdicts wait in the store");
    }
    if (printer->written_length == printer->lines.length)
        finish_batch(printer);
    return LW_OK;
}

static void confirm_batches(verdict_printer *printer) {
    if (!printer->unconfirmed_count)
        return;
    size_t unconfirmed_length = printer->hooks.count_unconfirmed_bytes();
    size_t count = 0;
    while (count < printer->unconfirmed_count &&
           printer->total_written_length - printer->unconfirmed[count].end_offset >=
               unconfirmed_length)
        lw_confirm_deliveries(printer->output, printer->unconfirmed[count++].last_delivery);
    printer->unconfirmed_count -= count;
    memmove(printer->unconfirmed, printer->unconfirmed + count,
            printer->unconfirmed_count * sizeof(batch_end));
    printer->last_confirmation_time = lw_get_monotonic_seconds();
}

/* Blocks for about POLL_MILLISECONDS at most. */
static lw_status run_printer_step(verdict_printer *printer, lw_error *error) {
    if (lw_get_monotonic_seconds() - printer->last_confirmation_time >= 1e-3 * POLL_MILLISECONDS)
        confirm_batches(printer);
    if (printer->lines.length)
        return write_lines(printer, error);
    if (printer->has_backlog)
        return read_batch(printer, error);
    printer->has_backlog = lw_event_wait(printer->output->event, POLL_MILLISECONDS);
    return LW_OK;
}

static lw_status flush_verdicts(verdict_printer *printer, lw_error *error) {
    double deadline = lw_get_monotonic_seconds() + shutdown_timeout_seconds;
    printer->has_backlog = true;
    while ((printer->has_backlog || printer->lines.length) && lw_get_monotonic_seconds() < deadline)
        LW_TRY(run_printer_step(printer, error));
    for (confirm_batches(printer); printer->output->last_confirmed < printer->output->last_sent &&
                                   lw_get_monotonic_seconds() < deadline;
         confirm_batches(printer))
        lw_sleep_seconds(0.005);
    return LW_OK;
}

lw_status lw_print_verdicts(const lw_printer_config *config, lw_error *error) {
    lw_station *station = config->station;
    LW_AUTO(free_printer)
    verdict_printer printer = {.station = station, .hooks = config->hooks, .has_backlog = true};
    LW_TRY(lw_open_output(station, LW_PRINTER_OUTPUT, &printer.output, error));
    while (!config->is_closed) {
        lw_error reason;
        lw_status status = run_printer_step(&printer, &reason);
        if (status == LW_OK)
            continue;
        lw_error_set_message(&reason, "%s; the verdicts wait in the store", reason.message);
        if (config->stops_on_failure)
            return lw_fail(error, status, "%s", reason.message);
        lw_set_health_fault(station, &lw_printer_component, reason.message);
        lw_sleep_seconds(1e-3 * POLL_MILLISECONDS);
    }
    flush_verdicts(&printer, &(lw_error){0}); /* what cannot be written stays in the outbox */
    return LW_OK;
}
