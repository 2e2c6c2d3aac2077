#include "jobs/case_base/case_reader.h"

#include "cases/codebook.h"
#include "data/column_roles.h"
#include "data/input_selection.h"
#include "data/leakage.h"
#include "features/table_features.h"
#include "jobs/case_base/retrieve_config.h"
#include "numerics/kmeans.h"
#include "readers/dataset.h"
#include "readers/file_reader.h"

static lw_status read_codebook(const lw_train_config *train_config, lw_case_base *case_base,
                               lw_error *error) {
    const lw_retrieve_config *config = train_config->job_config;
    lw_table *table = &case_base->table;
    LW_AUTO(lw_table_free) lw_table codebook_table = {0};
    lw_read_request request = {.config = &train_config->read,
                               .thread_count = 1,
                               .expected_columns = {"code", "meaning"},
                               .all_strings = true};
    LW_TRY(lw_read_file(config->codebook_path, &request, &codebook_table, NULL, error));
    LW_TRY(lw_codebook_create(&codebook_table, config->code_column, &case_base->codebook, error));
    const lw_column *code_column;
    if (!lw_table_find_column(table, lw_codebook_get_choice_name(case_base->codebook, 0)))
        LW_TRY(lw_table_require_column(table, config->code_column, &code_column, error));
    LW_TRY(lw_codebook_apply(case_base->codebook, table, error));
    /* A column that the code encodes is part of the design, and so is no attribute. */
    const char *name;
    for (size_t i = 0; (name = lw_codebook_get_choice_name(case_base->codebook, i)); i++) {
        lw_column *column = lw_table_find_column(table, name);
        if (column)
            column->is_string_typed = true;
    }
    return LW_OK;
}

/* Marks the columns that describe the design as string-typed, which excludes them as inputs. */
static lw_status mark_design_columns(const lw_train_config *train_config, lw_case_base *case_base,
                                     lw_error *error) {
    const lw_retrieve_config *config = train_config->job_config;
    if (config->codebook_path)
        return read_codebook(train_config, case_base, error);
    lw_column *codes = lw_table_find_column(&case_base->table, config->code_column);
    if (codes && !codes->is_string_typed && !train_config->read.roles.inputs) {
        lw_log_note(train_config->context,
                    "the column '%s' is treated as the design, not as an attribute", codes->name);
        codes->is_string_typed = true;
    }
    return LW_OK;
}

/* Adds the target column to `table`, with the cluster number of each case. */
static lw_status add_cluster_column(const lw_train_config *train_config, lw_schema *schema,
                                    const lw_examples *examples, lw_table *table, lw_error *error) {
    const lw_retrieve_config *config = train_config->job_config;
    if (!lw_set_string(&schema->target,
                       lw_table_find_column(table, "family") ? "cluster" : "family"))
        return lw_fail_out_of_memory(error);
    if (lw_table_find_column(table, schema->target))
        return lw_fail(error, LW_BAD_CALL,
                       "the table has both the columns 'family' and 'cluster': name the one with "
                       "the classes with --target");
    LW_AUTO(lw_indices_free) lw_indices indices = {0};
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_AUTO(lw_matrix_free) lw_matrix features = {0};
    LW_OWNED size_t *clusters = lw_alloc_zeroed(examples->count, sizeof *clusters);
    if (!clusters)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_indices_init_range(&indices, examples->count, error));
    lw_training_set set = {.examples = examples,
                           .indices = indices,
                           .schema = schema,
                           .context = train_config->context};
    LW_TRY(lw_add_table_features(&set, &graph, error));
    LW_TRY(lw_compute_features(&set, &graph, &features, error));
    LW_TRY(lw_assign_clusters(&features,
                              config->cluster_count == LW_NONE ? 0 : config->cluster_count,
                              set.context, clusters, error));
    lw_column *column = lw_table_add_column(table, schema->target);
    for (size_t row = 0; column && row < table->row_count; row++)
        column->cells[row] = (double)clusters[row] + 1;
    if (!column || !lw_column_convert_to_strings(column, table->row_count))
        return lw_fail_out_of_memory(error);
    column->type = LW_COLUMN_STRING;
    return LW_OK;
}

/* Copies the dataset to `table`, with the ids, or else the row numbers, as the first column. */
static lw_status copy_table(lw_dataset *dataset, lw_schema *schema, lw_table *table,
                            lw_error *error) {
    const lw_column *id = dataset->grouping.id;
    const char *default_name =
        lw_table_find_column(&dataset->table, "case") ? "case number" : "case";
    const char *id_name = id ? id->name : default_name;
    if (!lw_set_string(&schema->id, id_name) || !lw_table_add_column(table, id_name))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_table_append(table, &dataset->table, error));
    for (size_t row = 0; !id && row < table->row_count; row++)
        table->columns->cells[row] = (double)row + 1;
    table->columns->type = LW_COLUMN_STRING;
    for (size_t i = 1; i < table->column_count; i++)
        table->columns[i].type =
            lw_table_find_column(&dataset->table, table->columns[i].name)->type;
    return lw_column_convert_to_strings(table->columns, table->row_count)
               ? LW_OK
               : lw_fail_out_of_memory(error);
}

static lw_status check_column_roles(const lw_dataset *dataset, const lw_schema *schema,
                                    lw_error *error) {
    const lw_grouping *grouping = &dataset->grouping;
    const lw_column *column;
    if (schema->target) {
        LW_TRY(lw_table_require_column(&dataset->table, schema->target, &column, error));
        if (column == grouping->id)
            return lw_fail(error, LW_BAD_CALL, "the column '%s' cannot be both --target and --id",
                           column->name);
    }
    if (schema->group)
        LW_TRY(lw_table_require_column(&dataset->table, schema->group, &column, error));
    for (size_t i = 0; i < grouping->example_count; i++) {
        if (lw_grouping_get_row_count(grouping, i) <= 1)
            continue;
        size_t second_row = lw_grouping_get_rows(grouping, i)[1];
        return lw_fail(error, LW_BAD_DATA,
                       "%s: the id '%s' is on several rows; expected 1 row for each case",
                       lw_table_format_location(&dataset->table, second_row, grouping->id).text,
                       lw_grouping_get_id(grouping, i, (lw_id_buffer){0}));
    }
    return LW_OK;
}

lw_status lw_read_case_base(const lw_train_config *config, const char *path,
                            lw_inference_model *model, lw_error *error) {
    const lw_role_config *roles = &config->read.roles;
    lw_schema *schema = &model->schema;
    lw_table *table = &model->case_base->table;
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_TRY(lw_schema_set_roles(schema, roles, NULL, error));
    LW_TRY(lw_dataset_read(&dataset, path, schema, NULL, &config->read, config->context, error));
    LW_TRY(check_column_roles(&dataset, schema, error));
    LW_TRY(copy_table(&dataset, schema, table, error));
    LW_TRY(mark_design_columns(config, model->case_base, error));
    table->columns->is_string_typed = true;
    lw_grouping grouping = dataset.grouping;
    grouping.table = table;
    grouping.id = grouping.time = NULL;
    const lw_column *target = schema->target ? lw_table_find_column(table, schema->target) : NULL;
    LW_TRY(lw_set_default_group(table, &grouping, schema, target, roles, config->context, error));
    LW_TRY(lw_select_inputs(schema, &grouping, roles, config->context, error));
    if (target && !lw_has_user_selected_inputs(roles))
        LW_TRY(lw_check_target_leakage(&grouping, schema, target, NULL, error));
    LW_AUTO(lw_examples_free) lw_examples examples = {0};
    LW_TRY(lw_examples_extract(&examples, &grouping, schema, error));
    for (size_t i = 0; i < examples.count; i++)
        if (examples.read_errors[i])
            return lw_fail(error, LW_BAD_DATA, "%s", examples.read_errors[i]);
    if (!schema->target)
        LW_TRY(add_cluster_column(config, schema, &examples, table, error));
    return lw_case_base_build_index(model->case_base, schema, error);
}
