#include "cli.h"

static lw_status run_predict_command(const cli_invocation *invocation, lw_error *error) {
    lw_model *model = NULL;
    lw_predictions *predictions = NULL;

    lw_status status = load_model(invocation->arguments[0], &model, error);
    if (status == LW_OK)
        status = lw_predict_data(model, invocation->arguments[1], invocation->options, &predictions,
                                 error);
    lw_model_free(model);
    return write_rows(status, predictions, true, invocation, error);
}

const cli_command command_predict = {
    .name = "predict",
    .usage = "MODEL DATA",
    .summary = "Predict each example in the data, as CSV or JSON Lines",
    .help = "Input columns are matched by name. An invalid example gets a row with no\n"
            "prediction and the reason in `note`, and the exit code is 1.\n\n"
            "Example:\n"
            "  linewise predict screws.lw today.csv > verdicts.csv\n",
    .output_help = "write the rows to this spreadsheet-safe file instead of printing them",
    .supports_json = true,
    .option_mask = LW_FOR_PREDICT,
    .min_argument_count = 2,
    .max_argument_count = 2,
    .accepts_multiple_paths = true,
    .run_command = run_predict_command,
};
