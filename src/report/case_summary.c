/* Text summaries of case bases and of retrieval results. */
#include "base/memory.h"
#include "report/report.h"
#include "report/text_table.h"

enum { CASES_PER_TABLE = 3 };

void lw_render_case_base_summary(const json_t *document, lw_buffer *text) {
    static const lw_text_column attribute_columns[] = {
        {"attribute", "name"},
        {"effect size on the design (0 to 1)", "bearing", LW_FORMAT_TWO_DECIMALS},
        {0}};
    static const lw_text_column duplicate_columns[] = {
        {"case", "id"}, {"near-duplicate of", "repeats"}, {"design", "design"}, {0}};
    lw_render_object_table(json_object_get(document, "attributes"), attribute_columns, text);
    const json_t *duplicates = json_object_get(document, "repeats");
    size_t duplicate_count = lw_json_get_size(duplicates, "count");
    if (!duplicate_count)
        return;
    bool is_merged = json_is_true(json_object_get(duplicates, "merged"));
    lw_buffer_append_string(text, "\n");
    lw_append_line(text, "Near-duplicate cases: %zu. With the same design, which %s: %zu.",
                   duplicate_count, is_merged ? "were merged" : "--merge would remove",
                   lw_json_get_size(duplicates, "same_design"));
    lw_render_object_table(json_object_get(duplicates, "cases"), duplicate_columns, text);
}

/* Compares the query with the cases in [first_index, end_index), one attribute per row. */
static void render_case_comparison(const json_t *document, size_t first_index, size_t end_index,
                                   lw_buffer *text) {
    const json_t *cases = json_object_get(document, "cases");
    const json_t *attributes = json_object_get(document, "attributes");
    lw_text_table table = {0};
    lw_text_table_add_cells(&table, "attribute|query|weight");
    for (size_t i = first_index; i < end_index; i++) {
        lw_text_table_add_cell(&table, "  %s", lw_json_get_string(json_array_get(cases, i), "id"));
        lw_text_table_add_cell(&table, "score");
    }
    lw_text_table_end_row(&table);
    for (size_t row = 0; row < json_array_size(attributes); row++) {
        const json_t *attribute = json_array_get(attributes, row);
        const char *name = lw_json_get_string(attribute, "name");
        lw_text_table_add_cell(&table, "%s", name);
        lw_text_table_add_value(&table, LW_FORMAT_FULL_PRECISION,
                                json_object_get(attribute, "value"));
        lw_text_table_add_cell(&table, "%.3f", lw_json_get_number(attribute, "weight"));
        for (size_t i = first_index; i < end_index; i++) {
            const json_t *values = json_object_get(json_array_get(cases, i), "values");
            const json_t *contributions = json_object_get(json_array_get(cases, i), "shares");
            lw_text_table_add_value(&table, LW_FORMAT_FULL_PRECISION,
                                    json_object_get(values, name));
            lw_text_table_add_cell(&table, "%.3f", lw_json_get_number(contributions, name));
        }
        lw_text_table_end_row(&table);
    }
    lw_buffer_append_string(text, "\n");
    lw_text_table_render(&table, text);
}

static void render_case_design(const json_t *retrieved_case, size_t rank, lw_buffer *text) {
    lw_buffer_append_string(text, "\n");
    lw_append_line(text, "%zu. %s, similarity %.3f, family %s", rank,
                   lw_json_get_string(retrieved_case, "id"),
                   lw_json_get_number(retrieved_case, "similarity"),
                   lw_json_get_string(retrieved_case, "family"));
    lw_text_table table = {.left_aligned_count = 1};
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(retrieved_case, "design"), name, value) {
        lw_text_table_add_cell(&table, " %s", name);
        lw_text_table_add_value(&table, LW_FORMAT_FULL_PRECISION, value);
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

void lw_render_retrieval_summary(const json_t *document, lw_buffer *text) {
    lw_append_line(text, "Family: %s (probability %.0f%%).", lw_json_get_string(document, "family"),
                   100 * lw_json_get_number(document, "probability"));
    const json_t *families = json_object_get(document, "families");
    for (size_t i = 0; i < json_array_size(families); i++) {
        const json_t *family = json_array_get(families, i);
        if (json_is_true(json_object_get(family, "searched")) &&
            !json_equal(json_object_get(family, "name"), json_object_get(document, "family")))
            lw_append_line(text, "Also searched: %s (probability %.0f%%).",
                           lw_json_get_string(family, "name"),
                           100 * lw_json_get_number(family, "probability"));
    }
    if (!json_is_true(json_object_get(document, "near")))
        lw_append_line(
            text, "No case is similar to the query: use the cases below only as starting points.");
    lw_render_warnings(json_object_get(document, "remarks"), text);
    const json_t *cases = json_object_get(document, "cases");
    size_t case_count = json_array_size(cases);
    for (size_t i = 0; i < case_count; i++)
        render_case_design(json_array_get(cases, i), i + 1, text);
    for (size_t i = 0; i < case_count; i += CASES_PER_TABLE)
        render_case_comparison(document, i, lw_min(i + CASES_PER_TABLE, case_count), text);
}
