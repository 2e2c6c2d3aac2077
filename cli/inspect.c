#include "cli.h"

static lw_status run_inspect_command(const cli_invocation *invocation, lw_error *error) {
    lw_report *report = NULL;
    lw_status status = lw_inspect(invocation->arguments[0], invocation->options, &report, error);
    return print_report(status, report, invocation->use_json, error);
}

const cli_command command_inspect = {
    .name = "inspect",
    .usage = "DATA|MODEL",
    .summary = "Describe a data set or a model",
    .help = "\nExamples:\n"
            "  linewise inspect runs.csv --id run --target result\n"
            "  linewise inspect screws.lw\n",
    .supports_json = true,
    .option_mask = LW_FOR_INSPECT,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .accepts_multiple_paths = true,
    .run_command = run_inspect_command,
};
