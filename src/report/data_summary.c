/* The text summary of a dataset. */
#include "report/report.h"
#include "report/text_table.h"

/* With more channels, only their correlations with the target are shown. */
enum { MAX_MATRIX_COLUMNS = 12 };

static void render_column_table(const json_t *columns, lw_buffer *text) {
    lw_text_table table = {.left_aligned_count = 2};
    lw_text_table_add_cells(&table, "column|type|unit|missing|min|max");
    lw_text_table_end_row(&table);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(column, "name"));
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(column, "type"));
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(column, "unit"));
        lw_text_table_add_cell(&table, "%zu", lw_json_get_size(column, "missing"));
        if (json_is_number(json_object_get(column, "min"))) {
            lw_text_table_add_cell(&table, "%.7g", lw_json_get_number(column, "min"));
            lw_text_table_add_cell(&table, "%.7g", lw_json_get_number(column, "max"));
        }
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

static void render_correlation_matrix(const json_t *channels, lw_buffer *text) {
    size_t channel_count = json_array_size(channels);
    size_t column_count = channel_count <= MAX_MATRIX_COLUMNS ? channel_count : 0;
    lw_buffer_append_string(text, "\n");
    lw_append_line(text, "Pearson's correlation of each channel's mean with the target%s:",
                   column_count ? " and with the other channels" : "");
    lw_text_table table = {.left_aligned_count = 1};
    lw_text_table_add_cells(&table, "|channel|target");
    for (size_t column = 0; column < column_count; column++)
        lw_text_table_add_cell(&table, "%zu", column + 1);
    lw_text_table_end_row(&table);
    for (size_t row = 0; row < channel_count; row++) {
        const json_t *channel = json_array_get(channels, row);
        lw_text_table_add_cell(&table, "%zu", row + 1);
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(channel, "name"));
        lw_text_table_add_value(&table, LW_FORMAT_TWO_DECIMALS, json_object_get(channel, "target"));
        for (size_t column = 0; column < column_count; column++)
            lw_text_table_add_value(&table, LW_FORMAT_TWO_DECIMALS,
                                    json_array_get(json_object_get(channel, "others"), column));
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

void lw_render_data_summary(const json_t *document, lw_buffer *text) {
    static const lw_text_column class_columns[] = {
        {"class", "name"}, {"examples", "examples", LW_FORMAT_INTEGER}, {0}};
    size_t row_count = lw_json_get_size(document, "rows");
    size_t file_count = lw_json_get_size(document, "files");
    lw_append_line(text, "%zu row%s in %zu file%s.", row_count, lw_get_plural_suffix(row_count),
                   file_count, lw_get_plural_suffix(file_count));
    const json_t *curves = json_object_get(document, "curves");
    size_t curve_count = lw_json_get_size(curves, "count");
    if (curves)
        lw_append_line(text, "%zu curve%s of %s samples.", curve_count,
                       lw_get_plural_suffix(curve_count), lw_format_length_range(curves).text);
    lw_buffer_append_string(text, "\n");
    render_column_table(json_object_get(document, "columns"), text);
    lw_render_object_table(json_object_get(document, "classes"), class_columns, text);
    if (json_object_get(document, "correlations"))
        render_correlation_matrix(json_object_get(document, "correlations"), text);
    lw_render_warnings(json_object_get(document, "traps"), text);
    const json_t *problems = json_object_get(document, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++) {
        lw_buffer_append_string(text, i ? "" : "\n");
        lw_append_line(text, "Problem: %s", json_string_value(json_array_get(problems, i)));
    }
}
