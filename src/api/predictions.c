#include "api/predictions.h"

#include "base/file.h"
#include "base/memory.h"
#include "data/table_writer.h"

#include <stdlib.h>

struct lw_predictions {
    lw_table table;
    size_t unpredicted_count;
    lw_buffer text; /* the result of the last lw_predictions_format */
};

lw_status lw_predictions_create(lw_table *table, size_t unpredicted_count,
                                lw_predictions **predictions, lw_error *error) {
    *predictions = lw_alloc_zeroed(1, sizeof **predictions);
    if (!*predictions)
        return lw_fail_out_of_memory(error);
    **predictions = (lw_predictions){.table = *table, .unpredicted_count = unpredicted_count};
    *table = (lw_table){0};
    return LW_OK;
}

size_t lw_predictions_unjudged(const lw_predictions *predictions) {
    return predictions->unpredicted_count;
}

const char *lw_predictions_column_at(const lw_predictions *predictions, size_t column) {
    return column < predictions->table.column_count ? predictions->table.columns[column].name
                                                    : NULL;
}

size_t lw_predictions_rows(const lw_predictions *predictions) {
    return predictions->table.row_count;
}

const char *lw_predictions_cell(const lw_predictions *predictions, size_t row, size_t column,
                                double *number) {
    const lw_table *table = &predictions->table;
    double cell = row < table->row_count && column < table->column_count
                      ? table->columns[column].cells[row]
                      : NAN;
    *number = isnan(cell) ? NAN : cell; /* a string cell is a NaN with a payload */
    size_t string_index = lw_cell_get_string_index(cell);
    return string_index == LW_NONE
               ? NULL
               : lw_string_set_get(&table->columns[column].strings, string_index);
}

lw_status lw_predictions_format(lw_predictions *predictions, lw_format format, const char **text,
                                lw_error *error) {
    lw_buffer_free(&predictions->text);
    if (format == LW_CSV)
        lw_table_write_csv(&predictions->table, &predictions->text);
    else if (format == LW_JSON_LINES)
        lw_table_write_json_lines(&predictions->table, &predictions->text);
    else
        lw_table_write_excel_csv(&predictions->table, &predictions->text);
    *text = lw_buffer_get_string(&predictions->text);
    return lw_buffer_check_allocation(&predictions->text, error);
}

lw_status lw_predictions_save(lw_predictions *predictions, lw_format format, const char *path,
                              lw_error *error) {
    const char *text;
    LW_TRY(lw_predictions_format(predictions, format, &text, error));
    return lw_file_write(path, &predictions->text, error);
}

void lw_predictions_free(lw_predictions *predictions) {
    if (!predictions)
        return;
    lw_table_free(&predictions->table);
    lw_buffer_free(&predictions->text);
    free(predictions);
}
