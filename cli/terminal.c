/* The progress bar and the messages on standard error. */
#include "cli.h"

#include "platform/clock.h"
#include "platform/signals.h"
#include "platform/terminal.h"

#include <stdarg.h>
#include <string.h>

enum { BAR_WIDTH = 20, DEFAULT_TERMINAL_WIDTH = 80 };

static const double redraw_interval_seconds = 0.1;

static struct {
    bool is_enabled;
    bool is_visible;
    char stage[64];
    double stage_start_seconds;
    double last_draw_seconds;
} progress_bar;

void terminal_clear_progress(void) {
    if (!progress_bar.is_visible)
        return;
    fputs("\r\033[K", stderr);
    progress_bar.is_visible = false;
}

/* `fraction` is the completed part of the current stage, from 0 to 1. */
static void draw_progress_bar(double fraction, const char *detail, double elapsed_seconds) {
    char estimate[32] = "";
    if (fraction > 0 && elapsed_seconds > 1) {
        long remaining_seconds = (long)(elapsed_seconds * (1 - fraction) / fraction + 0.5);
        snprintf(estimate, sizeof estimate, "  %ld:%02ld left", remaining_seconds / 60,
                 remaining_seconds % 60);
    }
    int filled_width = (int)(fraction * BAR_WIDTH);
    char line[256];
    snprintf(line, sizeof line, "%s [%.*s%*s] %3.0f%%%s  %s", progress_bar.stage, filled_width,
             "####################", BAR_WIDTH - filled_width, "", 100 * fraction, estimate,
             detail);
    int width = lw_get_terminal_width();
    fprintf(stderr, "\r%.*s\033[K", (width ? width : DEFAULT_TERMINAL_WIDTH) - 1, line);
    progress_bar.is_visible = true;
}

static bool handle_progress(void *user_data, const char *stage, double fraction,
                            const char *detail) {
    (void)user_data;
    if (!progress_bar.is_enabled)
        return !lw_is_interrupted();
    double now = lw_get_monotonic_seconds();
    if (strcmp(stage, progress_bar.stage) != 0) {
        snprintf(progress_bar.stage, sizeof progress_bar.stage, "%s", stage);
        progress_bar.stage_start_seconds = now;
    }
    if (now - progress_bar.last_draw_seconds > redraw_interval_seconds) {
        draw_progress_bar(fraction, detail, now - progress_bar.stage_start_seconds);
        progress_bar.last_draw_seconds = now;
    }
    return !lw_is_interrupted();
}

void terminal_print_message(const char *format, ...) {
    terminal_clear_progress();
    va_list arguments;
    va_start(arguments, format);
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "linewise: %s\n", message);
}

static void handle_note(void *user_data, const char *note) {
    (void)user_data;
    terminal_print_message("%s", note);
}

void terminal_set_callbacks(lw_options *options) {
    progress_bar.is_enabled = lw_is_stderr_terminal();
    progress_bar.last_draw_seconds = lw_get_monotonic_seconds();
    lw_options_listen(options, handle_progress, handle_note, NULL);
}
