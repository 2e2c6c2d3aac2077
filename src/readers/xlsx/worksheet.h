/* Converts a worksheet to tab-separated text, with one line per row. */
#pragma once

#include "readers/xlsx/workbook.h"

/* Zero-initialize it. */
typedef struct {
    lw_buffer text; /* a tab ends each cell, and a newline separates the rows */
    size_t row_count;
    size_t column_count; /* up to the last non-empty cell of the widest row */
} lw_worksheet;

/* Reads the sheet `sheet_name`. On failure, `sheet` holds the part that was read. */
lw_status lw_worksheet_read(lw_worksheet *sheet, const lw_workbook *workbook,
                            const char *sheet_name, lw_error *error);
/* Appends `sheet` to `tsv` as a spreadsheet saves it: each non-blank line has column_count fields.
 */
lw_status lw_worksheet_write_tsv(const lw_worksheet *sheet, const lw_workbook *workbook,
                                 lw_buffer *tsv, lw_error *error);
/* Frees the text. */
void lw_worksheet_free(lw_worksheet *sheet);
