#include "cli.h"

#include "platform/filesystem.h"
#include "platform/signals.h"

#include <string.h>

/* Writes `model_path` with .html in place of .lw, or "" if it is a device or a pipe. */
static void get_default_report_path(const char *model_path, char report_path[LW_PATH_BUFFER_SIZE]) {
    lw_file_info info;
    size_t length = strlen(model_path);
    length -= length > 3 && strcmp(model_path + length - 3, ".lw") == 0 ? 3 : 0;
    if (lw_get_file_info(model_path, &info) && info.type != LW_FILE_TYPE_REGULAR)
        report_path[0] = '\0';
    else
        snprintf(report_path, LW_PATH_BUFFER_SIZE, "%.*s.html", (int)length, model_path);
}

lw_status train_and_save_model(train_function train_model, const char *job, const char *data_path,
                               const char *model_path, const cli_invocation *invocation,
                               lw_error *error) {
    lw_model *model = NULL;
    lw_report *report = NULL;
    char default_report_path[LW_PATH_BUFFER_SIZE];
    get_default_report_path(model_path, default_report_path);
    const char *report_path =
        invocation->report_path ? invocation->report_path : default_report_path;
    lw_status status = lw_check_writable(model_path, error);
    if (status == LW_OK && *report_path)
        status = lw_check_writable(report_path, error);
    if (status == LW_OK && *report_path)
        status = lw_options_set(invocation->options, "report", report_path, error);
    if (status == LW_OK)
        status = train_model(job, data_path, invocation->options, &model, error);
    if (status == LW_OK && lw_is_interrupted())
        status = set_error(error, LW_CANCELLED, "interrupted before saving %s", model_path);
    if (status == LW_OK)
        status = lw_model_save(model, model_path, error);
    if (status == LW_OK)
        status = lw_model_report(model, invocation->options, error);
    if (status == LW_OK)
        status = lw_model_describe(model, &report, error);
    lw_model_free(model);
    status = print_report(status, report, invocation->use_json, error);
    if (status == LW_OK && *report_path)
        terminal_print_message("saved the model to %s and its report to %s", model_path,
                               report_path);
    else if (status == LW_OK)
        terminal_print_message("saved the model to %s", model_path);
    return status;
}

static lw_status run_train_command(const cli_invocation *invocation, lw_error *error) {
    return train_and_save_model(lw_train, invocation->arguments[0], invocation->arguments[1],
                                invocation->output_path, invocation, error);
}

const cli_command command_train = {
    .name = "train",
    .usage = "JOB DATA --target COL -o MODEL",
    .summary = "Train a model, and report its validation metrics",
    .help = "DATA is one or more files (CSV, XLSX or JSON, optionally gzipped), a directory\n"
            "with one file per curve, or - for standard input. For a directory, the target\n"
            "comes from the subdirectory names or --labels. Without a target, classify does\n"
            "one-class training on conforming parts.\n\n"
            "Examples:\n"
            "  linewise train classify runs.csv --id run --target result -o screws.lw\n"
            "  linewise train classify runs/ --labels labels.csv --target result -o screws.lw\n"
            "  linewise train measure passes.csv --id pass --target mass -o scale.lw\n"
            "  linewise train forecast log.csv --target roundness --horizon 10 -o mill.lw\n"
            "  linewise train match gearboxes.csv --target shim -o shims.lw\n"
            "  linewise train retrieve booms.csv --inputs mass,capacity,duty -o booms.lw\n",
    .output_help = "the model file to write",
    .requires_output = true,
    .supports_json = true,
    .writes_files = true,
    .option_mask = LW_FOR_TRAIN,
    .min_argument_count = 2,
    .max_argument_count = 2,
    .accepts_multiple_paths = true,
    .run_command = run_train_command,
};
