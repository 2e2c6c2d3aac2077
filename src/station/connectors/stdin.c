/* JSON Lines on standard input. The lines that have arrived together are committed together. */
#include "platform/clock.h"
#include "platform/standard_streams.h"
#include "station/connectors/verdict_printer.h"
#include "station/core/commit.h"
#include "station/core/connector.h"
#include "station/core/ingestion.h"

#include <string.h>

enum {
    MAX_LINES_PER_COMMIT = 64,
    READ_SIZE = 1 << 16,
    MAX_UNSENT_DELIVERIES = 1024,
    POLL_MILLISECONDS = 100
};

typedef struct {
    bool is_enabled;
} stdin_config;

static const lw_option_spec specs[] = {
    {.info = {"stdin", NULL, "predict JSON Lines from standard input, and stop at its end",
              LW_FOR_SERVE},
     .type = LW_OPTION_FLAG,
     .field_offset = offsetof(stdin_config, is_enabled)}};
static const lw_option_group option_group = {.config_size = sizeof(stdin_config), LW_SPECS(specs)};

/* Ingests the complete lines of `input` and removes them. `*is_oversized` tells that the start of
 * the first line was discarded, and is reset. */
static lw_status ingest_lines(lw_station *station, lw_buffer *input, bool *is_oversized,
                              lw_error *error) {
    lw_record_batch batches[MAX_LINES_PER_COMMIT] = {0};
    size_t batch_count = 0;
    lw_status status = LW_OK;
    char *line = input->bytes;
    for (char *end; status == LW_OK &&
                    (end = memchr(line, '\n', (size_t)(input->bytes + input->length - line)));
         line = end + 1) {
        lw_message message = {.source = "stdin",
                              .content = {.bytes = line, .length = (size_t)(end - line)},
                              .is_too_large = *is_oversized,
                              .output = LW_PRINTER_OUTPUT};
        *is_oversized = false;
        if (!message.is_too_large && strspn(line, " \t\r") == message.content.length)
            continue;
        status = lw_ingest_message(station, message, &batches[batch_count], error);
        if (status != LW_OK) {
            lw_record_batch_free(&batches[batch_count]);
        } else if (++batch_count == MAX_LINES_PER_COMMIT) {
            status = lw_commit_and_free_batches(station, batches, batch_count, error);
            batch_count = 0;
        }
    }
    lw_status commit_status =
        lw_commit_and_free_batches(station, batches, batch_count, status == LW_OK ? error : NULL);
    input->length -= (size_t)(line - input->bytes);
    memmove(input->bytes, line, input->length + 1);
    return status == LW_OK ? commit_status : status;
}

/* Applies backpressure. Returns false if the station is stopping. */
static bool wait_for_output(const lw_station *station, const lw_output *output,
                            int64_t max_unsent_count) {
    int64_t last_committed = output->last_committed;
    while (!lw_station_is_stopping(station) &&
           last_committed - output->last_sent > max_unsent_count)
        lw_sleep_seconds(0.002);
    return !lw_station_is_stopping(station);
}

static lw_status read_lines(const lw_connector_instance *instance, lw_error *error) {
    lw_station *station = instance->station;
    LW_AUTO(lw_buffer_free) lw_buffer input = {0};
    lw_output *output;
    LW_TRY(lw_open_output(station, LW_PRINTER_OUTPUT, &output, error));
    bool is_oversized = false;
    bool is_at_end = false;
    char bytes[READ_SIZE];
    while (!is_at_end && wait_for_output(station, output, MAX_UNSENT_DELIVERIES)) {
        if (!lw_wait_for_stream(LW_STDIN, POLL_MILLISECONDS))
            continue;
        size_t length;
        if (!lw_read_stdin(bytes, sizeof bytes, &length, &is_at_end))
            return lw_fail_system_call(error, "read", "standard input");
        if (is_at_end)
            bytes[length++] = '\n';
        lw_buffer_append_bytes(&input, bytes, length);
        LW_TRY(lw_buffer_check_allocation(&input, error));
        if (memchr(bytes, '\n', length))
            LW_TRY(ingest_lines(station, &input, &is_oversized, error));
        is_oversized |= input.length > LW_MAX_MESSAGE_BYTES;
        if (is_oversized)
            lw_buffer_clear(&input);
    }
    /* A filter's reader may read the end of the output after the filter has exited. */
    if (wait_for_output(station, output, 0))
        lw_confirm_deliveries(output, output->last_sent);
    lw_station_request_stop(station, LW_OK, NULL);
    return LW_OK;
}

const lw_connector lw_stdin_connector = {.name = "stdin",
                                         .option_group = &option_group,
                                         .prints_verdicts = true,
                                         .is_filter = true,
                                         .run_session = read_lines};
