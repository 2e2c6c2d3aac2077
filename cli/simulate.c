#include "cli.h"

static lw_status run_simulate_command(const cli_invocation *invocation, lw_error *error) {
    lw_status status = lw_simulate(invocation->arguments[0], invocation->output_path,
                                   invocation->options, NULL, error);
    if (status == LW_OK)
        terminal_print_message("wrote simulated data to %s", invocation->output_path);
    return status;
}

const cli_command command_simulate = {
    .name = "simulate",
    .usage = "JOB -o DIR",
    .summary = "Generate simulated data for a job",
    .help = "Writes DIR/train.csv, DIR/test.csv and any other input files of the job.\n\n"
            "Example:\n"
            "  linewise simulate classify -o simulated\n"
            "  linewise train classify simulated/train.csv --id id --target state -o m.lw\n",
    .output_help = "the output directory",
    .requires_output = true,
    .writes_files = true,
    .option_mask = LW_FOR_SIMULATE,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .run_command = run_simulate_command,
};
