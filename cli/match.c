#include "cli.h"

lw_status assign_parts(const char *model_path, const char *data_path,
                       const cli_invocation *invocation, lw_error *error) {
    lw_model *model = NULL;
    lw_report *report = NULL;
    lw_predictions *assignments = NULL;
    lw_status status = load_model(model_path, &model, error);
    if (status == LW_OK)
        status = lw_match(model, data_path, invocation->options, &report, &assignments, error);
    lw_model_free(model);
    return write_rows(print_report(status, report, invocation->use_json, error), assignments, false,
                      invocation, error);
}

static lw_status run_match_command(const cli_invocation *invocation, lw_error *error) {
    return assign_parts(invocation->arguments[0], invocation->arguments[1], invocation, error);
}

const cli_command command_match = {
    .name = "match",
    .usage = "MODEL ASSEMBLIES --stock PARTS",
    .summary = "Assign each assembly the stock part most likely to fit",
    .help = "The whole batch is assigned jointly, to maximize the expected first-pass yield.\n\n"
            "Example:\n"
            "  linewise match shims.lw today.csv --stock shims.csv --tolerance 0.04\n",
    .output_help = "also write the assignments to this spreadsheet-safe file",
    .supports_json = true,
    .option_mask = LW_FOR_MATCH,
    .min_argument_count = 2,
    .max_argument_count = 2,
    .accepts_multiple_paths = true,
    .run_command = run_match_command,
};
