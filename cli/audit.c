#include "cli.h"

static lw_status run_audit_command(const cli_invocation *invocation, lw_error *error) {
    lw_predictions *rows = NULL;
    lw_status status = lw_audit(invocation->arguments[0], invocation->options, &rows, error);
    return write_rows(status, rows, true, invocation, error);
}

const cli_command command_audit = {
    .name = "audit",
    .usage = "DATA --target COL",
    .summary = "List labelled curves by descending label noise score",
    .help = "Each label is compared with an out-of-fold prediction and with the labels of\n"
            "the nearest curves.\n\n"
            "Example:\n"
            "  linewise audit runs.csv --id run --target result | head -20\n",
    .output_help = "write the rows to this spreadsheet-safe file instead of printing them",
    .supports_json = true,
    .option_mask = LW_FOR_TRAIN,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .accepts_multiple_paths = true,
    .run_command = run_audit_command,
};
