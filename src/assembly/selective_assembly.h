/* Selective assembly: assigning parts from stock to a batch of assemblies by their predicted size.
 */
#pragma once

#include "base/json.h"
#include "prediction/batch_prediction.h"

typedef struct {
    const char *stock_path; /* borrowed; NULL if it is not specified */
    double tolerance; /* the full width, in the target's unit; NAN to derive it from the RMSE */
    lw_read_config read_config;
    lw_prediction_config prediction;
} lw_assembly_config;

/* --stock and the prediction options. It leaves `tolerance` and `read_config` to the caller. */
extern const lw_option_group lw_assembly_options;

/* Zero-initialize it. The caller frees `picks` and releases `document`, even after a failure. */
typedef struct {
    lw_table picks;           /* one row per assembly */
    json_t *document;         /* the report; NULL if memory ran out while it was built */
    size_t unpredicted_count; /* invalid assemblies */
} lw_assembly_result;

/* Predicts the size that each assembly in the dataset at `path` requires, and assigns the parts
 * that maximize the expected number of fits. */
lw_status lw_assign_parts(const lw_model *model, const char *path, const lw_assembly_config *config,
                          const lw_context *context, lw_assembly_result *result, lw_error *error);
/* Frees what `result` owns. */
void lw_assembly_result_free(lw_assembly_result *result);
