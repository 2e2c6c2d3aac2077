#include "analysis/inspection.h"

#include "analysis/correlations.h"
#include "analysis/data_quality.h"
#include "base/memory.h"
#include "data/input_selection.h"
#include "model/metadata_json.h"
#include "model/model_header.h"
#include "readers/dataset.h"

#include <string.h>

enum {
    MAX_PROBLEM_COUNT = 20,
    MAX_NUMERIC_CLASSES =
        20 /* a numeric target with more distinct values is not listed as classes */
};

static const lw_option_spec specs[] = {
    {.info = {"magnitude", "X,Y,Z",
              "also correlate the mean magnitude of the vector with these components",
              LW_FOR_INSPECT},
     .field_offset = offsetof(lw_inspection_config, magnitude_columns)}};
const lw_option_group lw_inspection_options = {.config_size = sizeof(lw_inspection_config),
                                               LW_SPECS(specs)};

json_t *lw_describe_model(const lw_model *model) {
    const lw_inference_model *inference = &model->inference;
    json_auto_t *metadata = lw_serialize_training_metadata(model);
    if (!metadata)
        return NULL;
    json_t *document =
        json_pack("{ss so so so}", "job", model->job, "scale", lw_serialize_target_scale(model),
                  "columns", lw_serialize_schema(&inference->schema), "size",
                  lw_json_create_size(lw_graph_count_elements(&inference->graph)));
    if (inference->case_base)
        lw_json_set(&document, "cases", lw_json_create_size(inference->case_base->case_count));
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (!lw_matches_keyword(key, strlen(key), "typical|seen")) /* prototypes and fingerprints */
            lw_json_set(&document, key, json_incref(value));
    }
    if (model->seconds)
        lw_json_set(&document, "seconds", json_incref(model->seconds));
    if (lw_model_get_warning(model))
        lw_json_set(&document, "warning", json_string(lw_model_get_warning(model)));
    return document;
}

lw_status lw_check_numeric_column(const lw_table *table, const lw_column *column, lw_error *error) {
    for (size_t row = 0; column->strings.count && row < table->row_count; row++)
        if (lw_cell_get_string_index(column->cells[row]) != LW_NONE)
            return lw_fail(error, LW_BAD_DATA, "%s: '%s' is not a number",
                           lw_table_format_location(table, row, column).text,
                           lw_format_cell(column, row).text);
    return LW_OK;
}

static void append_problem(json_t **problems, const char *problem) {
    if (json_array_size(*problems) < MAX_PROBLEM_COUNT)
        lw_json_append(problems, json_string(problem));
}

static json_t *describe_column(const lw_table *table, const lw_column *column, json_t **problems) {
    static const char *const type_names[] = {[LW_COLUMN_NUMERIC] = "number",
                                             [LW_COLUMN_STRING] = "text",
                                             [LW_COLUMN_TIMESTAMP] = "time"};
    lw_channel_summary summary = {0};
    if (column->type == LW_COLUMN_STRING)
        for (size_t row = 0; row < table->row_count; row++)
            summary.missing_count += lw_cell_is_missing(column->cells[row]);
    else
        summary = lw_summarize_channel(column->cells, table->row_count);
    json_t *description =
        json_pack("{ss ss ss* so}", "name", column->name, "type", type_names[column->type], "unit",
                  column->unit, "missing", lw_json_create_size(summary.missing_count));
    if (column->type != LW_COLUMN_NUMERIC)
        return description;
    lw_error problem;
    if (summary.missing_count && lw_check_numeric_column(table, column, &problem) != LW_OK)
        append_problem(problems, problem.message);
    lw_json_set(&description, "min", lw_json_create_number(summary.min));
    lw_json_set(&description, "max", lw_json_create_number(summary.max));
    return description;
}

static json_t *describe_curve_lengths(const lw_grouping *grouping) {
    size_t min_length = SIZE_MAX;
    size_t max_length = 0;
    for (size_t i = 0; i < grouping->example_count; i++) {
        min_length = lw_min(min_length, lw_grouping_get_row_count(grouping, i));
        max_length = lw_max(max_length, lw_grouping_get_row_count(grouping, i));
    }
    return json_pack("{so so so}", "count", lw_json_create_size(grouping->example_count),
                     "shortest", lw_json_create_size(min_length), "longest",
                     lw_json_create_size(max_length));
}

static json_t *describe_table(const lw_dataset *dataset) {
    const lw_table *table = &dataset->table;
    json_t *problems = json_array();
    for (size_t i = 0; i < table->file_count; i++)
        if (table->files[i].read_error)
            append_problem(&problems, table->files[i].read_error);
    json_t *columns = json_array();
    for (size_t i = 0; i < table->column_count; i++)
        lw_json_append(&columns, describe_column(table, &table->columns[i], &problems));
    json_t *document =
        json_pack("{so so so so}", "rows", lw_json_create_size(table->row_count), "files",
                  lw_json_create_size(table->file_count), "columns", columns, "problems", problems);
    if (dataset->grouping.id)
        lw_json_set(&document, "curves", describe_curve_lengths(&dataset->grouping));
    return document;
}

static lw_status add_correlations(const lw_grouping *grouping, lw_schema *roles,
                                  const lw_column *target, const lw_inspection_config *config,
                                  const lw_context *context, json_t **document, lw_error *error) {
    LW_AUTO(lw_examples_free) lw_examples examples = {0};
    lw_status status =
        lw_select_inputs(roles, grouping, &config->read_config.roles, context, error);
    if (status == LW_BAD_DATA && !config->read_config.roles.inputs)
        return LW_OK; /* there is no input to correlate */
    LW_TRY(status);
    LW_TRY(lw_examples_extract(&examples, grouping, roles, error));
    LW_TRY(lw_examples_read_targets(&examples, grouping, roles, target, NULL, error));
    return lw_describe_correlations(roles, &examples, config->magnitude_columns, document, error);
}

/* Converts the cells of `target` to strings. */
static lw_status add_class_counts(const lw_grouping *grouping, lw_column *target, json_t **document,
                                  lw_error *error) {
    const lw_schema roles = {.has_classes = true};
    LW_AUTO(lw_examples_free) lw_examples examples = {0};
    if (!lw_column_convert_to_strings(target, grouping->table->row_count))
        return lw_fail_out_of_memory(error);
    if (target->type != LW_COLUMN_STRING && target->strings.count > MAX_NUMERIC_CLASSES)
        return LW_OK;
    LW_TRY(lw_examples_extract(&examples, grouping, &roles, error));
    LW_TRY(lw_examples_read_targets(&examples, grouping, &roles, target, NULL, error));
    size_t example_counts[LW_MAX_CLASSES] = {0};
    for (size_t i = 0; i < examples.count; i++)
        if (lw_example_has_target(&examples, i))
            example_counts[examples.labels[i]]++;
    json_t *classes = json_array();
    for (size_t label = 0; label < examples.classes.count; label++)
        lw_json_append(&classes,
                       json_pack("{ss so}", "name", lw_string_set_get(&examples.classes, label),
                                 "examples", lw_json_create_size(example_counts[label])));
    lw_json_set(document, "classes", classes);
    return LW_OK;
}

static lw_status read_dataset(const char *path, const lw_read_config *config,
                              const lw_context *context, lw_schema *roles, lw_dataset *dataset,
                              lw_error *error) {
    LW_TRY(lw_schema_set_roles(roles, &config->roles, NULL, error));
    /* With no id or target specified, the columns are shown as they are in the file. */
    dataset->keeps_wide_format |= !roles->id && !roles->target;
    return lw_dataset_read(dataset, path, roles, NULL, config, context, error);
}

lw_status lw_describe_dataset(const char *path, const lw_inspection_config *config,
                              const lw_context *context, json_t **document, lw_error *error) {
    LW_AUTO(lw_schema_free) lw_schema roles = {0};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_TRY(read_dataset(path, &config->read_config, context, &roles, &dataset, error));
    *document = describe_table(&dataset);
    const lw_column *target;
    lw_status target_status = lw_dataset_get_target(&dataset, &roles, NULL, &target, error);
    if (target_status != LW_OK && roles.target)
        return target_status;
    target = target_status == LW_OK ? target : NULL;
    lw_json_set(
        document, "traps",
        lw_find_data_quality_warnings(&dataset.grouping, target, &config->read_config.roles));
    if (!target)
        return LW_OK;
    if (target->type == LW_COLUMN_NUMERIC &&
        lw_check_numeric_column(&dataset.table, target, NULL) == LW_OK)
        LW_TRY(
            add_correlations(&dataset.grouping, &roles, target, config, context, document, error));
    return add_class_counts(
        &dataset.grouping, &dataset.table.columns[target - dataset.table.columns], document, error);
}

lw_status lw_read_plain_table(const char *path, const lw_read_config *config,
                              const lw_context *context, lw_table *table, lw_error *error) {
    LW_AUTO(lw_schema_free) lw_schema roles = {0};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {.keeps_wide_format = true};
    LW_TRY(read_dataset(path, config, context, &roles, &dataset, error));
    for (size_t i = 0; i < dataset.table.column_count; i++) {
        lw_column *column = &dataset.table.columns[i];
        for (size_t row = 0; column->type == LW_COLUMN_TIMESTAMP && row < dataset.table.row_count;
             row++) {
            lw_short_string timestamp = lw_format_cell(column, row);
            if (*timestamp.text &&
                !lw_column_set_string(column, row, timestamp.text, strlen(timestamp.text)))
                return lw_fail_out_of_memory(error);
        }
    }
    *table = dataset.table;
    dataset.table = (lw_table){0};
    return LW_OK;
}
