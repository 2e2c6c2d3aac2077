/* Descriptions of datasets and models, for `inspect`. */
#pragma once

#include "base/json.h"
#include "model/model.h"
#include "readers/read_config.h"

typedef struct {
    const char *magnitude_columns; /* borrowed; see lw_describe_correlations */
    lw_read_config read_config;
} lw_inspection_config;

/* --magnitude. It leaves `read_config` to the caller. */
extern const lw_option_group lw_inspection_options;

/* Returns LW_BAD_DATA, naming the first such cell, if `column` of `table` contains a string. */
lw_status lw_check_numeric_column(const lw_table *table, const lw_column *column, lw_error *error);
/* Returns a new document that describes `model` and its training; NULL if out of memory. */
json_t *lw_describe_model(const lw_model *model);
/* Sets `*document`, which the caller releases even after a failure, to the description of the
 * dataset at `path`. It is NULL if memory ran out while it was built. */
lw_status lw_describe_dataset(const char *path, const lw_inspection_config *config,
                              const lw_context *context, json_t **document, lw_error *error);
/* Reads the dataset at `path` into the empty `table`, which the caller frees. The table keeps the
 * file's layout, and has its timestamps as strings. */
lw_status lw_read_plain_table(const char *path, const lw_read_config *config,
                              const lw_context *context, lw_table *table, lw_error *error);
