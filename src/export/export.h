/* Exporting a model to formats that run without linewise. `limits` are compiled into the export. */
#pragma once

#include "inference/alarm.h"
#include "model/model.h"

/* Writes a C99 source file to `path`, which ends in ".c", and its header beside it. */
lw_status lw_export_c(const lw_model *model, lw_decision_limits limits, const char *path,
                      const lw_context *context, lw_error *error);
/* Writes an ONNX file to `path`. Returns LW_BAD_DATA if ONNX cannot express the model. */
lw_status lw_export_onnx(const lw_model *model, lw_decision_limits limits, const char *path,
                         const lw_context *context, lw_error *error);
