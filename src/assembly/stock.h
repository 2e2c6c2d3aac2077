/* The stock file: individually measured parts, or sizes with counts. */
#pragma once

#include "base/context.h"
#include "data/table.h"
#include "readers/read_config.h"

/* Zero-initialize it. */
typedef struct {
    lw_table table;
    const lw_column *ids; /* in `table`; may be NULL */
    size_t part_count;    /* as read */
    size_t size_count;
    double *sizes;       /* distinct and ascending */
    size_t *part_counts; /* remaining, for each size */
    size_t *row_indices; /* of `table`, by ascending size */
    size_t *row_counts;  /* remaining parts, for each row of `table` */
    size_t *row_offsets; /* for each size, the index in row_indices from which it has parts */
} lw_stock;

/* Reads the file at `path` into `stock`, which the caller frees even after a failure. The sizes are
 * in the column `target_name` or "size", or else in the only other numeric column. */
lw_status lw_stock_read(const char *path, const char *target_name, const lw_read_config *config,
                        const lw_context *context, lw_stock *stock, lw_error *error);
/* Removes one remaining part of the size at `size_index`, and returns its id or "row N". */
lw_short_string lw_stock_take_part(lw_stock *stock, size_t size_index);
/* Frees what `stock` owns. */
void lw_stock_free(lw_stock *stock);
