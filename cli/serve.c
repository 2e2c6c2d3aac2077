#include "cli.h"

#include "linewise_station.h"
#include "platform/signals.h"
#include "platform/standard_streams.h"

#include <errno.h>
#include <string.h>

/* A stalled reader must not keep the station from stopping, so no write here blocks. */
enum { WRITE_TIMEOUT_MILLISECONDS = 100 };

static void print_note(void *user_data, const char *note) {
    (void)user_data;
    if (lw_wait_for_stream(LW_STDERR, WRITE_TIMEOUT_MILLISECONDS))
        terminal_print_message("%s", note);
}

/* Tests whether standard output is a file whose last line was truncated, as by a full disk. */
static bool has_truncated_output(void) {
    int last_byte = lw_read_last_stdout_byte();
    return last_byte >= 0 && last_byte != '\n';
}

/* Returns the length of the lines that a pipe accepts atomically, so that a kill truncates only a
 * line that is longer than that limit. */
static size_t get_atomic_length(const char *bytes, size_t length) {
    size_t max_length = lw_get_atomic_pipe_size();
    if (length <= max_length)
        return length;
    length = max_length;
    while (length && bytes[length - 1] != '\n')
        length--;
    return length ? length : max_length;
}

static lw_status write_output(const char *bytes, size_t length, size_t *written_length,
                              lw_error *error) {
    static bool has_written;
    *written_length = 0;
    if (!lw_wait_for_stream(LW_STDOUT, WRITE_TIMEOUT_MILLISECONDS))
        return LW_OK;
    bool needs_newline = !has_written && has_truncated_output();
    size_t byte_count;
    if (!lw_write_stdout(needs_newline ? "\n" : bytes,
                         needs_newline ? 1 : get_atomic_length(bytes, length), &byte_count))
        return set_error(error, LW_IO_FAILED, "cannot write to standard output: %s",
                         strerror(errno));
    has_written |= byte_count > 0;
    *written_length = needs_newline ? 0 : byte_count;
    return LW_OK;
}

lw_status run_station(const char *const *model_paths, const cli_invocation *invocation,
                      lw_error *error) {
    lw_ignore_io_signals();
    /* Otherwise the store could get the descriptor of a closed stream, and then the verdicts. */
    lw_reserve_standard_streams();
    terminal_clear_progress();
    lw_options_listen(invocation->options, NULL, print_note, NULL);
    lw_station_hooks hooks = {.stopping = lw_is_interrupted,
                              .write_output = write_output,
                              .count_unconfirmed_bytes = lw_sync_stdout};
    lw_status status = lw_serve(model_paths, invocation->options, hooks, error);
    if (status == LW_OK && lw_is_interrupted())
        print_note(NULL, "stopped; every record is in the store");
    return status;
}

static lw_status run_serve_command(const cli_invocation *invocation, lw_error *error) {
    return run_station(invocation->arguments, invocation, error);
}

const cli_command command_serve = {
    .name = "serve",
    .usage = "[MODEL...]",
    .summary = "Run the station service: predict, store, label and retrain",
    .help = "Each model serves the recipe that its file's stem names. With no model, the\n"
            "station only collects records. It prints the URL of its dashboard. A verdict for\n"
            "MQTT or standard output stays in the store until it is delivered.\n\n"
            "Examples:\n"
            "  linewise serve screws.lw\n"
            "  curl --data-binary @run.csv localhost:8642/models/screws/predict\n"
            "  linewise serve m4.lw m6.lw --watch /mnt/controller --mqtt mqtt://broker\n",
    .writes_files = true,
    .option_mask = LW_FOR_SERVE,
    .max_argument_count = SIZE_MAX,
    .run_command = run_serve_command,
};
