/* Text summaries of feature rankings and selective assembly. */
#include "report/report.h"
#include "report/text_table.h"

enum { MAX_LISTED_SIZES = 10 };

static void render_grade_table(const json_t *columns, lw_buffer *text) {
    lw_text_table table = {.left_aligned_count = 1};
    lw_text_table_add_cells(&table, "rank|column|initial| |mean| |range| |rank sum|importance");
    lw_text_table_end_row(&table);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        lw_text_table_add_cell(&table, "%zu", lw_json_get_size(column, "rank"));
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(column, "name"));
        const json_t *ranks = json_object_get(column, "ranks");
        const char *scaling;
        json_t *grade;
        json_object_foreach (json_object_get(column, "grades"), scaling, grade) {
            lw_text_table_add_value(&table, LW_FORMAT_GRADE, grade);
            lw_text_table_add_value(&table, LW_FORMAT_INTEGER, json_object_get(ranks, scaling));
        }
        lw_text_table_add_value(&table, LW_FORMAT_INTEGER, json_object_get(column, "sum"));
        lw_text_table_add_value(&table, LW_FORMAT_FOUR_DIGITS,
                                json_object_get(column, "importance"));
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

void lw_render_ranking_summary(const json_t *document, lw_buffer *text) {
    lw_append_line(text,
                   "Grey relational grades for the target '%s' on %zu rows, each with its rank:",
                   lw_json_get_string(document, "target"), lw_json_get_size(document, "rows"));
    lw_buffer_append_string(text, "\n");
    render_grade_table(json_object_get(document, "columns"), text);
    lw_render_warnings(json_object_get(document, "remarks"), text);
    lw_buffer_append_string(text, "\n");
    if (json_is_number(json_object_get(document, "rmse")))
        lw_append_line(
            text,
            "Importance is the increase in a model's RMSE (%.4g) when the column is permuted.",
            lw_json_get_number(document, "rmse"));
    else
        lw_append_line(text,
                       "Permutation importance is not available: too few rows to fit a model.");
    lw_append_line(text, "Grades do not detect negative or nonlinear relationships, so do not drop "
                         "a column for its grade alone.");
}

static void render_size_counts(const json_t *sizes, const char *header, lw_buffer *text) {
    const lw_text_column columns[] = {
        {header, "size", LW_FORMAT_FULL_PRECISION}, {"parts", "count", LW_FORMAT_INTEGER}, {0}};
    lw_render_object_table(sizes, columns, text);
}

void lw_render_assembly_summary(const json_t *document, lw_buffer *text) {
    static const lw_text_column pick_columns[] = {
        {"assembly", "id"},
        {"part", "part"},
        {"size", "size", LW_FORMAT_FULL_PRECISION},
        {"required", "prediction", LW_FORMAT_FULL_PRECISION},
        {"deviation", "miss", LW_FORMAT_FOUR_DIGITS},
        {"P(fit)", "chance", LW_FORMAT_PERCENT},
        {"alternative", "next_size", LW_FORMAT_FULL_PRECISION},
        {"P(fit)", "next_chance", LW_FORMAT_PERCENT},
        {"", "note"},
        {0}};
    lw_append_line(
        text,
        "Assigned a part to %zu of %zu assemblies, from %zu in stock. A part fits within "
        "%.4g of the required %s.",
        lw_json_get_size(document, "matched"), lw_json_get_size(document, "assemblies"),
        lw_json_get_size(document, "parts"), lw_json_get_number(document, "tolerance") / 2,
        lw_json_get_string(document, "target"));
    lw_render_object_table(json_object_get(document, "picks"), pick_columns, text);

    const json_t *strategies = json_object_get(document, "ways");
    bool has_actual_fits = json_is_number(json_object_get(json_array_get(strategies, 0), "fits"));
    const lw_text_column strategy_columns[] = {
        {"first-time fits", "way"},
        {"expected", "expected", LW_FORMAT_TWO_DECIMALS},
        {has_actual_fits ? "actual" : NULL, "fits", LW_FORMAT_INTEGER},
        {0}};
    lw_render_object_table(strategies, strategy_columns, text);
    render_size_counts(json_object_get(document, "order"), "size to order", text);

    const json_t *unusable_sizes = json_object_get(document, "useless");
    if (json_array_size(unusable_sizes) <= MAX_LISTED_SIZES) {
        render_size_counts(unusable_sizes, "size that fits no assembly", text);
        return;
    }
    lw_buffer_append_string(text, "\n");
    lw_append_line(text, "%zu sizes in stock fit no assembly of this batch; --json lists them.",
                   json_array_size(unusable_sizes));
}
