#include "cli.h"

#include "linewise_station.h"

static lw_status run_backup_command(const cli_invocation *invocation, lw_error *error) {
    lw_status status = lw_back_up_store(invocation->arguments[0], invocation->output_path,
                                        invocation->options, error);
    terminal_clear_progress();
    return status;
}

const cli_command command_backup = {
    .name = "backup",
    .usage = "STORE -o FILE",
    .summary = "Copy a station's store, even while the station is running",
    .help = "The copy is one file with every record, label and model version that was\ncommitted "
            "when the backup began.\n\n"
            "Example:\n"
            "  linewise backup linewise.db -o /mnt/backups/line4.db\n",
    .output_help = "the file to write",
    .requires_output = true,
    .writes_files = true,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .run_command = run_backup_command,
};
