#include "cli.h"

static lw_status run_rank_command(const cli_invocation *invocation, lw_error *error) {
    lw_report *report = NULL;
    lw_status status = lw_rank(invocation->arguments[0], invocation->options, &report, error);
    return print_report(status, report, invocation->use_json, error);
}

const cli_command command_rank = {
    .name = "rank",
    .usage = "TABLE --target COL",
    .summary = "Rank a table's columns by their association with the target",
    .help = "Prints grey relational grades under three normalizations, and the feature\n"
            "importances of a model.\n\n"
            "Example:\n"
            "  linewise rank gearboxes.csv --target shim\n",
    .supports_json = true,
    .option_mask = LW_FOR_RANK,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .accepts_multiple_paths = true,
    .run_command = run_rank_command,
};
