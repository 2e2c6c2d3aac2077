#include "readers/expert_scores.h"

#include "base/memory.h"
#include "readers/file_reader.h"
#include "readers/type_inference.h"

static const lw_option_spec specs[] = {
    {.info = {"weights", "FILE",
              "retrieve: expert scores, with one row per attribute and one column per expert",
              LW_FOR_TRAIN | LW_FOR_RETRIEVE},
     .jobs = "retrieve",
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_expert_score_config, path)}};

const lw_option_group lw_expert_score_options = {.config_size = sizeof(lw_expert_score_config),
                                                 LW_SPECS(specs)};

typedef struct {
    const lw_table *table;
    const lw_schema *schema;
    double *scores;      /* the current expert's, one per attribute */
    double *weight_sums; /* one per attribute */
    size_t expert_count; /* excludes experts whose scores are all 0 */
} score_accumulator;

static lw_status read_score(const score_accumulator *accumulator, const char *attribute_name,
                            size_t row, const lw_column *column, lw_error *error) {
    if (column->type == LW_COLUMN_STRING)
        return LW_OK; /* a column of comments */
    const lw_table *table = accumulator->table;
    size_t attribute = lw_schema_find_input(accumulator->schema, attribute_name);
    double score = lw_cell_is_missing(column->cells[row]) ? 0 : column->cells[row];
    if (attribute == LW_NONE)
        return lw_fail(error, LW_BAD_DATA, "%s: there is no attribute '%s'%s",
                       lw_table_format_location(table, row, column).text, attribute_name,
                       lw_schema_format_suggestion(accumulator->schema, attribute_name).text);
    if (!(score >= 0 && score < 1e30))
        return lw_fail(error, LW_BAD_DATA, "%s: expected a non-negative score, got '%s'",
                       lw_table_format_location(table, row, column).text,
                       lw_format_cell(column, row).text);
    if (accumulator->scores[attribute] > 0)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: duplicate score for attribute '%s'; expected one per expert",
                       lw_table_format_location(table, row, column).text, attribute_name);
    accumulator->scores[attribute] = score;
    return LW_OK;
}

/* Adds the current expert's normalized scores to the sums, and resets them. */
static void accumulate_scores(score_accumulator *accumulator) {
    double total = 0;
    for (size_t i = 0; i < accumulator->schema->input_count; i++)
        total += accumulator->scores[i];
    for (size_t i = 0; total > 0 && i < accumulator->schema->input_count; i++) {
        accumulator->weight_sums[i] += accumulator->scores[i] / total;
        accumulator->scores[i] = 0;
    }
    accumulator->expert_count += total > 0;
}

/* Reads one expert per row. The first column may name or number the experts. */
static lw_status read_expert_rows(score_accumulator *accumulator, lw_error *error) {
    const lw_table *table = accumulator->table;
    const char *first_name = table->columns->name;
    bool has_id_column = lw_schema_find_input(accumulator->schema, first_name) == LW_NONE &&
                         (table->columns->type == LW_COLUMN_STRING ||
                          lw_matches_keyword(first_name, strlen(first_name), "expert|id|no"));
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = has_id_column; i < table->column_count; i++)
            LW_TRY(read_score(accumulator, table->columns[i].name, row, &table->columns[i], error));
        accumulate_scores(accumulator);
    }
    return LW_OK;
}

/* Reads one expert per column. The first column names the attributes. */
static lw_status read_expert_columns(score_accumulator *accumulator, lw_error *error) {
    const lw_table *table = accumulator->table;
    for (size_t i = 1; i < table->column_count; i++) {
        for (size_t row = 0; row < table->row_count; row++)
            LW_TRY(read_score(accumulator, lw_format_cell(table->columns, row).text, row,
                              &table->columns[i], error));
        accumulate_scores(accumulator);
    }
    return LW_OK;
}

lw_status lw_read_expert_scores(const char *path, const lw_schema *schema,
                                const lw_read_config *config, const lw_context *context,
                                double *weights, lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_OWNED double *scores = lw_alloc_zeroed(schema->input_count, sizeof *scores);
    if (!scores)
        return lw_fail_out_of_memory(error);
    const lw_read_request request = {.config = config, .thread_count = 1};
    LW_TRY(lw_read_file(path, &request, &table, NULL, error));
    LW_TRY(lw_infer_column_types(&table, &request, error));
    bool has_attribute_columns = false;
    for (size_t i = 0; i < table.column_count; i++)
        has_attribute_columns |= lw_schema_find_input(schema, table.columns[i].name) != LW_NONE;
    memset(weights, 0, schema->input_count * sizeof *weights);
    score_accumulator accumulator = {
        .table = &table, .schema = schema, .scores = scores, .weight_sums = weights};
    LW_TRY(has_attribute_columns ? read_expert_rows(&accumulator, error)
                                 : read_expert_columns(&accumulator, error));
    if (!accumulator.expert_count)
        return lw_fail(
            error, LW_BAD_DATA,
            "%s: all the scores are zero; expected a positive score for at least one attribute",
            path);
    for (size_t i = 0; i < schema->input_count; i++) {
        weights[i] /= (double)accumulator.expert_count;
        if (weights[i] == 0)
            lw_log_note(context, "the expert weight of attribute '%s' is 0",
                        schema->inputs[i].name);
    }
    return LW_OK;
}
