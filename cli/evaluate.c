#include "cli.h"

lw_status evaluate_saved_model(const char *model_path, const char *data_path,
                               const cli_invocation *invocation, lw_error *error) {
    lw_model *model = NULL;
    lw_report *report = NULL;
    lw_status status = load_model(model_path, &model, error);
    if (status == LW_OK)
        status = lw_evaluate(model, data_path, invocation->options, &report, error);
    lw_model_free(model);
    return print_report(status, report, invocation->use_json, error);
}

static lw_status run_evaluate_command(const cli_invocation *invocation, lw_error *error) {
    return evaluate_saved_model(invocation->arguments[0], invocation->arguments[1], invocation,
                                error);
}

const cli_command command_evaluate = {
    .name = "evaluate",
    .usage = "MODEL DATA",
    .summary = "Compute a model's metrics on labelled data",
    .help = "Use data that the model was not trained on.\n\n"
            "Example:\n"
            "  linewise evaluate screws.lw next-week.csv\n",
    .supports_json = true,
    .option_mask = LW_FOR_EVALUATE,
    .min_argument_count = 2,
    .max_argument_count = 2,
    .accepts_multiple_paths = true,
    .run_command = run_evaluate_command,
};
