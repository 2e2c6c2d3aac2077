/* The entry point of `export`. */
#include "export/export.h"
#include "model/decision_config.h"
#include "training/option_validation.h"

lw_status lw_model_export(const lw_model *model, const char *path, const lw_options *options,
                          lw_error *error) {
    lw_decision_config config = lw_resolve_decision_config(options);
    LW_TRY(lw_check_job_options(options, LW_FOR_EXPORT, model->job, error));
    LW_TRY(lw_validate_decision_limits(model, &config, error));
    lw_decision_limits limits = lw_resolve_decision_limits(model, &config);
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".c") == 0)
        return lw_export_c(model, limits, path, lw_options_get_context(options), error);
    if (extension && lw_matches_keyword(extension, strlen(extension), ".onnx"))
        return lw_export_onnx(model, limits, path, lw_options_get_context(options), error);
    return lw_fail(error, LW_BAD_CALL, "the export path must end in .onnx or .c; got '%s'", path);
}
