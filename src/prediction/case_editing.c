#include "prediction/case_editing.h"

#include "base/file.h"
#include "base/memory.h"
#include "cases/case_search.h"
#include "cases/codebook.h"
#include "data/categories.h"
#include "prediction/case_query.h"
#include "readers/file_reader.h"
#include "readers/type_inference.h"

#include <string.h>

/* A model that is loaded for editing, with the lock on its file. */
typedef struct {
    int lock;
    lw_model *model;
} edit_transaction;

/* Adds a column for each choice of `codebook`. Returns false if out of memory. */
static bool decode_design_codes(const json_t *codebook, lw_table *table) {
    for (size_t row = 0; row < table->row_count; row++) {
        /* Adding a column may move the others, so this look-up is repeated. */
        const lw_column *codes =
            lw_table_find_column(table, lw_json_get_string(codebook, "column"));
        json_auto_t *meanings = NULL;
        if (codes && lw_codebook_decode(codebook, lw_format_cell(codes, row).text, &meanings,
                                        NULL) == LW_NO_MEMORY)
            return false;
        const char *name;
        json_t *meaning;
        json_object_foreach (meanings, name, meaning) {
            lw_column *column = lw_table_find_column(table, name);
            column = column ? column : lw_table_add_column(table, name);
            if (!column || !lw_column_set_string(column, row, lw_json_get_string(meanings, name),
                                                 json_string_length(meaning)))
                return false;
        }
    }
    return true;
}

lw_status lw_list_cases(const lw_model *model, lw_table *table, lw_error *error) {
    LW_TRY(lw_require_case_base(model, error));
    const lw_case_base *case_base = model->inference.case_base;
    LW_TRY(lw_table_append(table, &case_base->table, error));
    if (case_base->codebook && !decode_design_codes(case_base->codebook, table))
        return lw_fail_out_of_memory(error);
    return LW_OK;
}

static bool is_codebook_choice(const json_t *codebook, const char *column_name) {
    const char *name;
    json_t *choice;
    json_object_foreach (json_object_get(codebook, "choices"), name, choice) {
        if (lw_is_same_name(name, column_name))
            return true;
    }
    return false;
}

/* Requires known columns with the same units, and at least one attribute in each row. */
static lw_status validate_new_cases(const lw_inference_model *model, const lw_table *new_cases,
                                    lw_error *error) {
    const lw_schema *schema = &model->schema;
    LW_OWNED bool *has_attribute = lw_alloc_zeroed(new_cases->row_count, sizeof *has_attribute);
    if (!has_attribute)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < new_cases->column_count; i++) {
        const lw_column *column = &new_cases->columns[i];
        const lw_column *existing = lw_table_find_column(&model->case_base->table, column->name);
        if (!existing && !is_codebook_choice(model->case_base->codebook, column->name))
            return lw_fail(error, LW_BAD_DATA, "the case base has no column '%s'%s", column->name,
                           lw_schema_format_suggestion(schema, column->name).text);
        if (existing && existing->unit && column->unit && strcmp(existing->unit, column->unit) != 0)
            return lw_fail(error, LW_BAD_DATA,
                           "%s, column '%s': expected the case base's unit %s, got %s",
                           new_cases->files[0].path, column->name, existing->unit, column->unit);
        bool is_attribute = lw_schema_find_input(schema, column->name) != LW_NONE;
        for (size_t row = 0; is_attribute && row < new_cases->row_count; row++)
            has_attribute[row] |= !lw_cell_is_missing(column->cells[row]);
    }
    for (size_t row = 0; row < new_cases->row_count; row++)
        if (!has_attribute[row])
            return lw_fail(
                error, LW_BAD_DATA, "%s: case %zu has no attribute value, expected at least one%s",
                new_cases->files[0].path, row + 1, lw_schema_format_suggestion(schema, "").text);
    return LW_OK;
}

/* Gives each case with no id the next unused number, and rejects duplicate ids. */
static lw_status assign_case_ids(lw_table *table, size_t first_new_row, lw_error *error) {
    lw_column *ids = table->columns;
    LW_AUTO(lw_string_set_free) lw_string_set distinct_ids = {0};
    size_t last_number = first_new_row;
    for (size_t row = 0; row < table->row_count; row++) {
        while (lw_cell_is_missing(ids->cells[row])) {
            lw_short_string id = lw_format_short_number((double)++last_number);
            if (lw_string_set_find(&ids->strings, id.text) == LW_NONE &&
                !lw_column_set_string(ids, row, id.text, strlen(id.text)))
                return lw_fail_out_of_memory(error);
        }
        size_t id_index = lw_string_set_add(
            &distinct_ids,
            lw_string_set_get(&ids->strings, lw_cell_get_string_index(ids->cells[row])));
        if (id_index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (id_index != row)
            return lw_fail(
                error, LW_BAD_DATA,
                "duplicate case id '%s': remove the existing case first, or use another id",
                lw_format_cell(ids, row).text);
    }
    return LW_OK;
}

/* Writes the attributes of the rows from `first_row` on to `queries`, [row][attribute]. */
static lw_status encode_case_rows(const lw_table *table, const lw_schema *schema, size_t first_row,
                                  double *queries, lw_error *error) {
    LW_OWNED double *category_indices = lw_alloc_zeroed(table->row_count, sizeof *category_indices);
    if (!category_indices)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < schema->input_count; i++) {
        const lw_input *attribute = &schema->inputs[i];
        const lw_column *column = lw_table_find_column(table, attribute->name);
        const double *values = attribute->categories.count ? category_indices : column->cells;
        if (attribute->categories.count)
            LW_TRY(lw_encode_categories(table, column, (lw_string_set *)&attribute->categories,
                                        false, category_indices, error));
        for (size_t row = first_row; row < table->row_count; row++)
            queries[(row - first_row) * schema->input_count + i] = values[row];
    }
    return LW_OK;
}

/* Gives each new case with no family the predicted one. The index does not contain them yet. */
static lw_status assign_case_families(lw_inference_model *model, size_t first_new_row,
                                      const lw_context *context, lw_error *error) {
    lw_table *table = &model->case_base->table;
    const lw_schema *schema = &model->schema;
    LW_AUTO(lw_case_search_free) lw_case_search search = {0};
    LW_OWNED double *queries =
        lw_alloc_zeroed(table->row_count - first_new_row, schema->input_count * sizeof *queries);
    if (!queries)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_case_search_init(&search, model->case_base, schema, error));
    LW_TRY(encode_case_rows(table, schema, first_new_row, queries, error));
    lw_column *families = lw_table_find_column(table, schema->target);
    for (size_t row = first_new_row; row < table->row_count; row++) {
        if (!lw_cell_is_missing(families->cells[row]))
            continue;
        search.query = queries + (row - first_new_row) * schema->input_count;
        lw_case_search_classify(&search);
        const char *family = lw_string_set_get(&schema->classes, search.predicted_class);
        if (!lw_column_set_string(families, row, family, strlen(family)))
            return lw_fail_out_of_memory(error);
        lw_log_note(context, "case '%s' has no %s, so it is assigned to '%s' (probability %.0f%%)",
                    lw_format_cell(table->columns, row).text, schema->target, family,
                    100 * (double)search.probabilities[search.predicted_class]);
    }
    return LW_OK;
}

static lw_status read_new_cases(const lw_model *model, const char *const *arguments,
                                const lw_read_config *read_config, const lw_context *context,
                                lw_table *table, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    bool is_path = arguments[0] && !arguments[1] &&
                   (!strchr(arguments[0], '=') || lw_is_regular_file(arguments[0]));
    if (!is_path)
        return lw_parse_case_query(model, arguments, table, error);
    lw_read_request request = {.config = read_config,
                               .thread_count = lw_get_thread_count(context),
                               .string_columns = {schema->id, schema->target, schema->group},
                               .expected_columns = {schema->id, schema->target,
                                                    schema->inputs[schema->input_count - 1].name},
                               .preserves_codes = true,
                               .model_schema = schema};
    LW_TRY(lw_read_file(arguments[0], &request, table, NULL, error));
    return lw_infer_column_types(table, &request, error);
}

static lw_status begin_edit(const char *model_path, edit_transaction *edit, lw_error *error) {
    LW_TRY(lw_file_lock(model_path, &edit->lock, error));
    LW_TRY(lw_model_load(model_path, &edit->model, error));
    return lw_require_case_base(edit->model, error);
}

/* Rebuilds the index from the edited table, and saves the model. */
static lw_status commit_edit(const char *model_path, edit_transaction *edit,
                             const lw_context *context, lw_error *error) {
    lw_case_base *case_base = edit->model->inference.case_base;
    size_t previous_count = case_base->case_count;
    LW_TRY(lw_case_base_build_index(case_base, &edit->model->inference.schema, error));
    LW_TRY(lw_model_save(edit->model, model_path, error));
    lw_log_note(context, "%s has %zu cases; it had %zu", model_path, case_base->case_count,
                previous_count);
    return LW_OK;
}

static void close_edit(edit_transaction *edit) {
    lw_model_free(edit->model);
    lw_file_unlock(&edit->lock);
}

lw_status lw_add_cases(const char *model_path, const char *const *arguments,
                       const lw_read_config *read_config, const lw_context *context,
                       lw_error *error) {
    LW_AUTO(close_edit) edit_transaction edit = {.lock = -1};
    LW_AUTO(lw_table_free) lw_table new_cases = {0};
    LW_TRY(begin_edit(model_path, &edit, error));
    lw_inference_model *model = &edit.model->inference;
    lw_table *table = &model->case_base->table;
    size_t first_new_row = table->row_count;
    LW_TRY(read_new_cases(edit.model, arguments, read_config, context, &new_cases, error));
    LW_TRY(validate_new_cases(model, &new_cases, error));
    if (model->case_base->codebook)
        LW_TRY(lw_codebook_apply(model->case_base->codebook, &new_cases, error));
    LW_TRY(lw_table_append(table, &new_cases, error));
    LW_TRY(assign_case_ids(table, first_new_row, error));
    LW_TRY(assign_case_families(model, first_new_row, context, error));
    return commit_edit(model_path, &edit, context, error);
}

lw_status lw_remove_cases(const char *model_path, const char *const *ids, const lw_context *context,
                          lw_error *error) {
    LW_AUTO(close_edit) edit_transaction edit = {.lock = -1};
    LW_TRY(begin_edit(model_path, &edit, error));
    lw_table *table = &edit.model->inference.case_base->table;
    const lw_column *id_column = table->columns;
    LW_OWNED bool *is_row_retained = lw_alloc_zeroed(table->row_count, sizeof *is_row_retained);
    LW_OWNED bool *is_id_removed = lw_alloc_zeroed(id_column->strings.count, sizeof *is_id_removed);
    if (!is_row_retained || !is_id_removed)
        return lw_fail_out_of_memory(error);
    for (; *ids; ids++) {
        size_t id_index = lw_string_set_find(&id_column->strings, *ids);
        if (id_index == LW_NONE)
            return lw_fail(error, LW_BAD_DATA, "%s has no case '%s'; nothing was removed",
                           model_path, *ids);
        is_id_removed[id_index] = true;
    }
    for (size_t row = 0; row < table->row_count; row++)
        is_row_retained[row] = !is_id_removed[lw_cell_get_string_index(id_column->cells[row])];
    if (!lw_table_filter_rows(table, is_row_retained))
        return lw_fail_out_of_memory(error);
    if (!table->row_count)
        return lw_fail(error, LW_BAD_DATA,
                       "cannot remove every case of %s: a case base requires at least one case",
                       model_path);
    return commit_edit(model_path, &edit, context, error);
}
