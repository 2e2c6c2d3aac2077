/* Excel workbooks. A worksheet is converted to delimited text, so that titles, headers and units
 * are detected as in any other file. */
#include "base/memory.h"
#include "readers/common.h"
#include "readers/formats/delimited.h"
#include "readers/xlsx/worksheet.h"

/* A sheet with more rows that mentions the target is assumed to be a table, not notes. */
enum { MAX_NOTE_ROWS = 20 };

static lw_status parse_sheet(const lw_worksheet *sheet, const lw_workbook *workbook,
                             const lw_read_request *request, lw_table *table, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer tsv = {0};
    LW_TRY(lw_worksheet_write_tsv(sheet, workbook, &tsv, error));
    lw_read_request tsv_request = *request;
    tsv_request.is_generated_tsv = true;
    tsv_request.file_size = tsv.length;
    if (!lw_table_add_file(table, workbook->path))
        return lw_fail_out_of_memory(error);
    return lw_delimited_reader.read_table(&tsv, &tsv_request, &(lw_read_result){.table = table},
                                          error);
}

/* Returns a positive score that increases with the expected columns, numbers and rows of `table`.
 */
static size_t score_table(const lw_table *table, const lw_read_request *request) {
    if (!table->row_count)
        return 1;
    bool ends_with_number = false;
    for (size_t i = 0; i < table->column_count; i++)
        ends_with_number |= !isnan(table->columns[i].cells[table->row_count - 1]);
    size_t score = ends_with_number ? 4 : 2;
    for (size_t role = 0; role < LW_MAX_ROLES; role++)
        if (request->expected_columns[role] &&
            lw_table_find_column(table, request->expected_columns[role]))
            score += 4;
    return score;
}

/* Reads a sheet into `table`, and writes its score: 0 for a sheet that is not a table and need not
 * be. */
static lw_status read_candidate_sheet(const lw_workbook *workbook, const char *name,
                                      const lw_read_request *request, lw_table *table,
                                      size_t *score, lw_error *error) {
    LW_AUTO(lw_worksheet_free) lw_worksheet sheet = {0};
    lw_status status = lw_worksheet_read(&sheet, workbook, name, error);
    if (status == LW_OK)
        status = parse_sheet(&sheet, workbook, request, table, error);
    *score = status == LW_OK ? score_table(table, request) : 0;
    if (status != LW_BAD_DATA)
        return status;
    const char *target = request->expected_columns[1];
    bool must_be_table = request->config->sheet || json_object_size(workbook->sheets) == 1 ||
                         (target && sheet.row_count > MAX_NOTE_ROWS &&
                          strcasestr(lw_buffer_get_string(&sheet.text), target));
    return must_be_table ? status : LW_OK;
}

/* Tests whether --sheet (`selector`, or NULL for any) matches. A name takes precedence over a
 * number. */
static bool is_sheet_selected(const lw_workbook *workbook, const char *selector, const char *name,
                              size_t sheet_number) {
    return !selector || lw_is_same_name(selector, name) ||
           (!json_object_get(workbook->sheets, selector) &&
            strcmp(selector, lw_format_short_number((double)sheet_number).text) == 0);
}

static lw_status read_xlsx_table(lw_buffer *content, const lw_read_request *request,
                                 lw_read_result *result, lw_error *error) {
    LW_OWNED char *path = lw_copy_string(result->table->files[0].path); /* the table is replaced */
    if (!path)
        return lw_fail_out_of_memory(error);
    LW_AUTO(lw_workbook_free) lw_workbook workbook = {0};
    LW_TRY(lw_workbook_open(&workbook, content, path, error));
    LW_AUTO(lw_buffer_free) lw_buffer sheet_names = {0};
    const char *selector = request->config->sheet;
    size_t sheet_number = 0;
    size_t best_score = 0;
    bool is_tied = false;
    const char *name;
    json_t *relationship;
    json_object_foreach (workbook.sheets, name, relationship) {
        lw_buffer_append_list_item(&sheet_names, name);
        if (!is_sheet_selected(&workbook, selector, name, ++sheet_number))
            continue;
        LW_AUTO(lw_table_free) lw_table table = {0};
        size_t score;
        LW_TRY(read_candidate_sheet(&workbook, name, request, &table, &score, error));
        is_tied = score == best_score || (is_tied && score < best_score);
        if (score > best_score) {
            best_score = score;
            lw_table_swap(result->table, &table);
        }
    }
    if (best_score && !is_tied)
        return LW_OK;
    if (selector)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: --sheet '%s' does not match exactly one sheet; the sheets are: %s",
                       path, selector, lw_buffer_get_string(&sheet_names));
    return lw_fail(error, LW_BAD_DATA,
                   "%s: cannot determine which sheet has the table; specify --sheet as one of: %s",
                   path, lw_buffer_get_string(&sheet_names));
}

static bool matches_zip(const lw_buffer *content) {
    return lw_has_signature(content, 0, "PK\3\4");
}

const lw_reader lw_xlsx_reader = {.name = "XLSX",
                                  .extensions = ".xlsx",
                                  .matches_content = matches_zip,
                                  .read_table = read_xlsx_table};
