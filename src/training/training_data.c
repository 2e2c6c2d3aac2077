#include "training/training_data.h"

#include "data/column_roles.h"
#include "data/input_selection.h"
#include "data/leakage.h"
#include "training/job.h"
#include "training/target_leakage.h"

/* If --target was omitted by mistake, one-class training would treat faulty parts as conforming. */
static lw_status check_unlabeled(const lw_train_config *config, const lw_grouping *grouping,
                                 lw_error *error) {
    const lw_column *label_column;
    LW_TRY(lw_find_label_column(grouping, &config->read.roles, &label_column, error));
    if (label_column)
        return lw_fail(error, LW_BAD_CALL,
                       "--target is not specified, but the column '%s' looks like labels: name it "
                       "with --target, or specify --target none if all parts are conforming",
                       label_column->name);
    lw_log_note(config->context,
                "--target is not specified, so every curve is treated as a conforming part");
    return LW_OK;
}

/* Sets `*target`, or makes `schema` one-class if a new classifier's data has no target. */
static lw_status find_target(const lw_train_config *config, lw_dataset *dataset, lw_schema *schema,
                             const lw_column **target, lw_error *error) {
    lw_status status = lw_dataset_get_target(dataset, schema, NULL, target, error);
    schema->is_one_class = status == LW_BAD_CALL && schema->has_classes && !schema->inputs;
    if (schema->is_one_class)
        return check_unlabeled(config, &dataset->grouping, error);
    LW_TRY(status);
    if (*target == dataset->grouping.id || *target == dataset->grouping.time)
        return lw_fail(error, LW_BAD_CALL,
                       "the column '%s' cannot be both --target and --id or --time",
                       (*target)->name);
    if (!schema->target && !lw_set_string(&schema->target, (*target)->name))
        return lw_fail_out_of_memory(error);
    return LW_OK;
}

static void report_ignored_columns(const lw_dataset *dataset, const lw_schema *schema,
                                   const lw_column *target, const lw_context *context) {
    for (size_t i = 0; i < dataset->table.column_count; i++) {
        const lw_column *column = &dataset->table.columns[i];
        if (column != target && column != dataset->grouping.time && !column->is_string_typed &&
            lw_schema_find_input(schema, column->name) == LW_NONE)
            lw_log_note(context, "ignored the column '%s': it is no input of the initial network",
                        column->name);
    }
}

static lw_status select_inputs(const lw_train_config *config, const lw_grouping *grouping,
                               const lw_column *target, lw_schema *schema, lw_error *error) {
    LW_TRY(lw_select_inputs(schema, grouping, &config->read.roles, config->context, error));
    if (!target || lw_get_input_type(schema->kind)->is_windowed ||
        lw_has_user_selected_inputs(&config->read.roles))
        return LW_OK;
    LW_TRY(
        lw_check_target_leakage(grouping, schema, target, config->evaluation.ok_class_name, error));
    return lw_warn_target_leakage(grouping, schema, target, config->context, error);
}

lw_status lw_read_training_dataset(const lw_train_config *config, const char *path,
                                   lw_schema *schema, lw_dataset *dataset, lw_error *error) {
    bool is_warm_start = schema->inputs;
    if (!is_warm_start)
        LW_TRY(lw_schema_set_roles(schema, &config->read.roles, NULL, error));
    bool is_target_disabled = !is_warm_start && schema->has_classes && schema->target &&
                              strcmp(schema->target, "none") == 0;
    if (is_target_disabled)
        lw_free_pointer(&schema->target);
    dataset->needs_targets = true;
    LW_TRY(lw_dataset_read(dataset, path, schema, is_warm_start ? schema : NULL, &config->read,
                           config->context, error));
    const lw_column *target = NULL;
    if (is_target_disabled)
        schema->is_one_class = true;
    else
        LW_TRY(find_target(config, dataset, schema, &target, error));
    const lw_column *id = dataset->grouping.id;
    schema->id_from_files =
        id && id->source == LW_SOURCE_IMPLICIT_ID && id->strings.count == dataset->table.file_count;
    if (id && !schema->id && !lw_set_string(&schema->id, "id"))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_set_default_group(&dataset->table, &dataset->grouping, schema, target,
                                &config->read.roles, config->context, error));
    if (!is_warm_start)
        return select_inputs(config, &dataset->grouping, target, schema, error);
    report_ignored_columns(dataset, schema, target, config->context);
    return LW_OK;
}

lw_status lw_build_training_examples(lw_dataset *dataset, const lw_grouping *grouping,
                                     lw_schema *schema, lw_examples *examples, lw_error *error) {
    const lw_column *target = NULL;
    const lw_column *group = NULL;
    if (!schema->is_one_class)
        LW_TRY(lw_dataset_get_target(dataset, schema, NULL, &target, error));
    if (schema->group)
        LW_TRY(lw_table_require_column(&dataset->table, schema->group, &group, error));
    LW_TRY(lw_examples_extract(examples, grouping, schema, error));
    schema->interval = examples->interval;
    return lw_examples_read_targets(examples, grouping, schema, target, group, error);
}

lw_status lw_read_training_examples(const lw_train_config *config, const char *path,
                                    lw_schema *schema, lw_examples *examples, lw_error *error) {
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_TRY(lw_read_training_dataset(config, path, schema, &dataset, error));
    LW_TRY(lw_build_training_examples(&dataset, &dataset.grouping, schema, examples, error));
    const lw_target_type *target_type = lw_get_target_type(config->job, schema);
    return target_type->generate_targets
               ? target_type->generate_targets(config, schema, examples, error)
               : LW_OK;
}
