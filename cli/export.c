#include "cli.h"

#include <ctype.h>
#include <string.h>

/* Ignores ASCII case. `extension` is in lower case and starts with a dot. */
static bool has_extension(const char *path, const char *extension) {
    const char *suffix = strrchr(path, '.');
    if (!suffix)
        return false;
    while (*extension && tolower((unsigned char)*suffix) == *extension) {
        suffix++;
        extension++;
    }
    return !*suffix && !*extension;
}

static lw_status run_export_command(const cli_invocation *invocation, lw_error *error) {
    if (has_extension(invocation->output_path, ".csv")) {
        lw_predictions *rows = NULL;
        lw_status status = lw_read(invocation->arguments[0], invocation->options, &rows, error);
        return write_rows(status, rows, false, invocation, error);
    }
    lw_model *model = NULL;
    lw_status status = load_model(invocation->arguments[0], &model, error);
    if (status == LW_OK)
        status = lw_model_export(model, invocation->output_path, invocation->options, error);
    lw_model_free(model);
    return status;
}

const cli_command command_export = {
    .name = "export",
    .usage = "MODEL -o FILE.onnx|FILE.c, or STORE -o FILE.csv",
    .summary = "Write a model as ONNX or as one C file, or a store as CSV",
    .help = "Both model formats take raw samples. The C code needs only libm and no heap.\n\n"
            "Examples:\n"
            "  linewise export screws.lw -o screws.onnx\n"
            "  linewise export screws.lw -o screws.c\n"
            "  linewise export linewise.db --recipe screws -o curves.csv\n",
    .output_help = "the file to write",
    .requires_output = true,
    .writes_files = true,
    .option_mask = LW_FOR_EXPORT,
    .min_argument_count = 1,
    .max_argument_count = 1,
    .run_command = run_export_command,
};
