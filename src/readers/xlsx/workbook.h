/* Excel workbooks (ECMA-376): the parts that all worksheets share. */
#pragma once

#include "base/json.h"

#include <zip.h>

/* A number format is one byte: LW_XLSX_DATE_FORMAT, the digit count to which an integer is padded
 * with zeros (at most 30), or 0 for any other format. */
enum { LW_XLSX_DATE_FORMAT = 'd' };

/* Zero-initialize it. It owns every member but `path`. */
typedef struct {
    zip_t *archive;
    const char *path;         /* for messages */
    size_t file_size;         /* in bytes; it bounds the size of a worksheet */
    json_t *sheets;           /* an object: each visible sheet's name to its relationship id */
    json_t *parts;            /* an object: relationship id to archive member name */
    lw_buffer style_formats;  /* the number format of each cell style */
    lw_buffer shared_strings; /* concatenated, each NUL-terminated */
    size_t *string_offsets;   /* into `shared_strings` */
    size_t string_count;
    size_t string_capacity;
    double epoch_days; /* serial date 0, in days since the Unix epoch */
} lw_workbook;

/* Opens the archive in `content`, and reads its sheet names, styles and shared strings. `workbook`
 * borrows `content` and `path`. The caller frees it even on failure. */
lw_status lw_workbook_open(lw_workbook *workbook, const lw_buffer *content, const char *path,
                           lw_error *error);
/* Closes the archive and frees the owned members. */
void lw_workbook_free(lw_workbook *workbook);
