#include "cli.h"

#include <stdint.h>
#include <string.h>

static lw_status list_cases(const cli_invocation *invocation, lw_error *error) {
    lw_model *model = NULL;
    lw_predictions *cases = NULL;
    lw_status status = lw_model_load(invocation->arguments[1], &model, error);
    if (status == LW_OK)
        status = lw_cases_list(model, &cases, error);
    lw_model_free(model);
    return write_rows(status, cases, true, invocation, error);
}

static lw_status run_cases_command(const cli_invocation *invocation, lw_error *error) {
    const char *const *arguments = invocation->arguments;
    if (strcmp(arguments[0], "list") == 0 && !arguments[2])
        return list_cases(invocation, error);
    if (strcmp(arguments[0], "add") == 0 && arguments[2] && !invocation->output_path)
        return lw_cases_add(arguments[1], arguments + 2, invocation->options, error);
    if (strcmp(arguments[0], "remove") == 0 && arguments[2] && !invocation->output_path)
        return lw_cases_remove(arguments[1], arguments + 2, invocation->options, error);
    return set_error(error, LW_BAD_CALL, "usage: linewise cases %s", command_cases.usage);
}

const cli_command command_cases = {
    .name = "cases",
    .usage = "list MODEL | add MODEL FILE|NAME=VALUE... | remove MODEL ID...",
    .summary = "List, add or remove the cases of a case base",
    .help = "Each change is atomic, and locks the model file against concurrent changes.\n\n"
            "Examples:\n"
            "  linewise cases add booms.lw finished.csv\n"
            "  linewise cases add booms.lw id=B51 mass=30000 capacity=1.6 duty=rock\n"
            "  linewise cases remove booms.lw B17\n",
    .output_help = "write the list to this spreadsheet-safe file instead of printing it",
    .supports_json = true,
    .writes_files = true,
    .option_mask = LW_FOR_CASES,
    .min_argument_count = 2,
    .max_argument_count = SIZE_MAX,
    .run_command = run_cases_command,
};
