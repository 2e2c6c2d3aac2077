/* Results, errors and warnings that several commands output in the same way. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

lw_status set_error(lw_error *error, lw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

int get_exit_code(lw_status status) {
    if (status == LW_OK)
        return EXIT_SUCCESS;
    return status == LW_BAD_CALL ? EXIT_USAGE_ERROR : EXIT_FAILURE;
}

lw_status print_result(const char *text, lw_error *error) {
    terminal_clear_progress();
    if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
        return set_error(error, LW_IO_FAILED, "cannot write to standard output: %s",
                         strerror(errno));
    return LW_OK;
}

lw_status print_report(lw_status status, lw_report *report, bool use_json, lw_error *error) {
    if (status == LW_OK)
        status = print_result(use_json ? lw_report_json(report) : lw_report_text(report), error);
    lw_report_free(report);
    return status;
}

lw_status write_rows(lw_status status, lw_predictions *rows, bool print_by_default,
                     const cli_invocation *invocation, lw_error *error) {
    const char *text = "";
    if (status == LW_OK && invocation->output_path)
        status = lw_predictions_save(rows, invocation->use_json ? LW_JSON_LINES : LW_SPREADSHEET,
                                     invocation->output_path, error);
    else if (status == LW_OK && print_by_default)
        status = lw_predictions_format(rows, invocation->use_json ? LW_JSON_LINES : LW_CSV, &text,
                                       error);
    if (status == LW_OK)
        status = print_result(text, error);
    if (status == LW_OK && lw_predictions_unjudged(rows))
        status = set_error(error, LW_BAD_DATA,
                           "examples with no prediction: %zu; the column 'note' gives the reason",
                           lw_predictions_unjudged(rows));
    lw_predictions_free(rows);
    return status;
}

lw_status load_model(const char *path, lw_model **model, lw_error *error) {
    lw_status status = lw_model_load(path, model, error);
    if (status == LW_OK && lw_model_get_warning(*model))
        terminal_print_message("%s", lw_model_get_warning(*model));
    return status;
}
