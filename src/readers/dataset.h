/* A data source, read into a table and grouped into examples. */
#pragma once

#include "data/grouping.h"
#include "data/schema.h"
#include "readers/read_config.h"

/* Zero-initialize it. The caller may set the two flags before reading. */
typedef struct {
    bool keeps_wide_format; /* do not convert rows that hold whole curves to long format */
    bool needs_targets;     /* read only the labeled records of a station's store */
    lw_table table;
    lw_grouping grouping; /* of `table` */
} lw_dataset;

/* Reads `path` (a file, a directory, newline-separated paths, a station's store, an attachment, or
 * "-") with the column roles of `roles`, and joins config->label_path. `model_schema` is that of
 * the model that the data is for, or NULL. The caller frees `dataset` even on failure. */
lw_status lw_dataset_read(lw_dataset *dataset, const char *path, const lw_schema *roles,
                          const lw_schema *model_schema, const lw_read_config *config,
                          const lw_context *context, lw_error *error);
/* Writes the target column, borrowed: the one that `roles` names, or else one of subdirectory
 * names. `model_schema` may be NULL. Returns LW_BAD_CALL if no target is named and none can be
 * inferred. */
lw_status lw_dataset_get_target(lw_dataset *dataset, const lw_schema *roles,
                                const lw_schema *model_schema, const lw_column **target,
                                lw_error *error);
/* Frees the table and the grouping. */
void lw_dataset_free(lw_dataset *dataset);
