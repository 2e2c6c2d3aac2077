#include "readers/dataset.h"

#include "base/memory.h"
#include "base/number.h"
#include "data/classes.h"
#include "data/row_order.h"
#include "data/series.h"
#include "platform/filesystem.h"
#include "readers/common.h"
#include "readers/directory_reader.h"
#include "readers/file_reader.h"
#include "readers/label_file.h"
#include "readers/type_inference.h"
#include "readers/wide_format.h"
#include "store/extract.h"

/* The state of one lw_dataset_read. */
typedef struct {
    lw_dataset *dataset;
    const lw_schema *roles;
    const lw_context *context;
    lw_read_request request;
    bool has_multiple_files;
    bool is_single_curve; /* according to the file's format */
} dataset_loader;

static lw_status read_store(const dataset_loader *loader, const char *path, lw_error *error) {
    lw_dataset *dataset = loader->dataset;
    LW_AUTO(lw_store_close) lw_store *store = NULL;
    lw_record_query query = {.roles = loader->roles,
                             .recipe = loader->request.config->recipe,
                             .subset =
                                 dataset->needs_targets ? LW_LABELLED_RECORDS : LW_ALL_RECORDS};
    LW_TRY(lw_store_open(path, LW_STORE_READ, &store, error));
    LW_TRY(lw_store_extract_table(store, query, &dataset->table, error));
    return lw_convert_string_columns(&dataset->table, &loader->request, error);
}

static lw_status read_source(dataset_loader *loader, const char *path, lw_error *error) {
    lw_table *table = &loader->dataset->table;
    const lw_attachment *attachment = lw_find_attachment(loader->request.config, path);
    loader->has_multiple_files =
        !attachment && (lw_is_directory(path) || (strchr(path, '\n') && !lw_is_regular_file(path)));
    if (loader->has_multiple_files)
        return lw_read_directory(path, &loader->request, loader->context, table, error);
    if (!attachment && lw_is_store(path))
        LW_TRY(read_store(loader, path, error));
    else
        LW_TRY(lw_read_file(path, &loader->request, table, &loader->is_single_curve, error));
    if (loader->dataset->keeps_wide_format || (attachment && !attachment->bytes))
        return LW_OK;
    return lw_convert_wide_to_long(table, loader->roles, &loader->request, loader->context, error);
}

/* Queries to a case base may omit attributes. Adds each as a column of missing values. */
static lw_status add_unspecified_attributes(lw_table *table, const lw_schema *schema,
                                            const lw_context *context, lw_error *error) {
    for (size_t i = 0; i < table->column_count; i++) {
        const lw_column *column = &table->columns[i];
        if (column->is_string_typed || lw_schema_find_input(schema, column->name) != LW_NONE)
            continue;
        size_t suggestion = lw_schema_suggest_input(schema, column->name);
        if (suggestion != LW_NONE)
            lw_log_note(context, "the column '%s' is not an attribute; did you mean '%s'?",
                        column->name, schema->inputs[suggestion].name);
    }
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *name = schema->inputs[i].name;
        if (lw_table_find_column(table, name))
            continue;
        lw_log_note(context, "the queries have no column '%s', so that attribute is unspecified",
                    name);
        if (!lw_table_add_column(table, name))
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

static const lw_column *find_implicit_id(const lw_table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].source == LW_SOURCE_IMPLICIT_ID)
            return &table->columns[i];
    return NULL;
}

/* Tests whether a file without the id column is one curve for this model. A file much longer than
 * any training curve more likely holds many curves, whose id column has another name. */
static bool is_single_model_input(const lw_table *table, const char *id_name,
                                  const lw_schema *model_schema) {
    if (!model_schema || model_schema->kind != LW_INPUT_CURVES || !id_name ||
        lw_table_find_column(table, id_name))
        return false;
    return model_schema->id_from_files ||
           (model_schema->max_length > 1 && 2 * table->row_count <= 3 * model_schema->max_length);
}

/* Tests whether every row has an id in `column`, and no id occurs in two files. */
static bool has_unique_ids_across_files(const lw_table *table, const lw_column *column) {
    size_t id_count = 0;
    size_t file_first_id = 0; /* ids are indexed in order of first appearance */
    const lw_source_location *location = table->locations;
    for (size_t row = 0; row < table->row_count; row++) {
        if (location + 1 < table->locations + table->location_count && location[1].row == row) {
            if (location[1].file_index != location->file_index)
                file_first_id = id_count;
            location++;
        }
        size_t id_index = lw_cell_get_string_index(column->cells[row]);
        if (id_index == LW_NONE || id_index < file_first_id)
            return false;
        id_count = lw_max(id_count, id_index + 1);
    }
    return true;
}

static bool differs_from_previous_row(const lw_column *column, size_t row) {
    return lw_cell_get_string_index(column->cells[row]) !=
           lw_cell_get_string_index(column->cells[row - 1]);
}

/* Selects the column `name`, which may be NULL, or the implicit id. If `ids_span_files`, one id may
 * continue from one file to the next. */
static lw_status select_id_column(const lw_table *table, const char *name, bool ids_span_files,
                                  const lw_column **id, lw_error *error) {
    const lw_column *implicit_id = find_implicit_id(table);
    *id = implicit_id;
    if (name && !implicit_id)
        return lw_table_require_column(table, name, id, error);
    const lw_column *named_id = name ? lw_table_find_column(table, name) : NULL;
    if (!named_id || !named_id->is_string_typed || named_id == implicit_id)
        return LW_OK;
    if (ids_span_files || has_unique_ids_across_files(table, named_id)) {
        *id = named_id;
        return LW_OK;
    }
    for (size_t row = 1; row < table->row_count; row++)
        if (!differs_from_previous_row(implicit_id, row) &&
            differs_from_previous_row(named_id, row))
            return lw_fail(
                error, LW_BAD_DATA,
                "%s: the id changes from '%s' to '%s', but some ids are missing or occur in "
                "several files; expected one curve per file, or ids that are unique across files",
                lw_table_format_location(table, row, named_id).text,
                lw_format_cell(named_id, row - 1).text, lw_format_cell(named_id, row).text);
    return LW_OK;
}

/* Series and tables need no id, so theirs is required only if --id is specified. By default a
 * column named "id" identifies cases, and identifies series unless most rows have a distinct value.
 */
static const char *get_id_name(const lw_table *table, const lw_schema *roles,
                               const lw_read_config *config) {
    if (roles->kind == LW_INPUT_CURVES || config->roles.id)
        return roles->id;
    const lw_column *column = lw_table_find_column(table, roles->id ? roles->id : "id");
    if (!column || (!roles->id && roles->kind == LW_INPUT_SERIES &&
                    2 * column->strings.count > table->row_count))
        return NULL;
    return roles->id || roles->kind == LW_INPUT_SERIES || roles->is_case_base ? column->name : NULL;
}

/* Writes the column that identifies the examples, or NULL. Adds one of file names if necessary. */
static lw_status resolve_id_column(const dataset_loader *loader, const lw_column **id,
                                   lw_error *error) {
    lw_table *table = &loader->dataset->table;
    const lw_schema *roles = loader->roles;
    const lw_schema *model_schema = loader->request.model_schema;
    const lw_read_config *config = loader->request.config;
    /* A model trained on one file per curve uses an id column only in one file of several curves.
     */
    const lw_column *named_id = roles->id ? lw_table_find_column(table, roles->id) : NULL;
    bool uses_file_names =
        model_schema && model_schema->id_from_files && !config->roles.id &&
        (loader->has_multiple_files || (named_id && named_id->strings.count == table->row_count));
    if (!loader->has_multiple_files && !find_implicit_id(table) &&
        (loader->is_single_curve || uses_file_names ||
         is_single_model_input(table, roles->id, model_schema)))
        LW_TRY(lw_add_file_name_column(table, "", error));
    LW_TRY(select_id_column(table, uses_file_names ? NULL : get_id_name(table, roles, config),
                            roles->kind != LW_INPUT_CURVES || table->file_count == 1, id, error));
    if (roles->kind == LW_INPUT_ROWS && *id && (*id)->source == LW_SOURCE_IMPLICIT_ID &&
        table->row_count > table->file_count)
        *id = NULL;
    return LW_OK;
}

/* Updates `*id`, since adding columns moves it. */
static lw_status join_label_file(const dataset_loader *loader, const lw_column **id,
                                 lw_error *error) {
    lw_table *table = &loader->dataset->table;
    const char *label_path = loader->request.config->label_path;
    if (!*id)
        return lw_fail(error, LW_BAD_CALL,
                       "cannot join --labels %s: %s has no ids; specify --id, or a directory with "
                       "one file per curve",
                       label_path, table->files[0].path);
    size_t id_index = (size_t)(*id - table->columns);
    LW_TRY(lw_join_labels(label_path, &loader->request, (*id)->name, table, error));
    *id = &table->columns[id_index];
    return LW_OK;
}

/* Writes the column to sort by, or NULL to keep the order of the file, as "--time none" does. */
static lw_status resolve_time_column(const dataset_loader *loader, const lw_column **time,
                                     lw_error *error) {
    const lw_grouping *grouping = &loader->dataset->grouping;
    const char *name = loader->roles->time;
    *time = NULL;
    if (!name && loader->roles->kind == LW_INPUT_SERIES)
        return lw_find_order_column(grouping, loader->context, time, error);
    if (!name || strcmp(name, "none") == 0)
        return LW_OK;
    return lw_table_require_column(grouping->table, name, time, error);
}

static lw_status group_rows(const dataset_loader *loader, const lw_column *id, lw_error *error) {
    const lw_table *table = &loader->dataset->table;
    lw_grouping *grouping = &loader->dataset->grouping;
    const lw_schema *roles = loader->roles;
    bool is_series = roles->kind == LW_INPUT_SERIES;
    const lw_column *target = roles->target ? lw_table_find_column(table, roles->target) : NULL;
    const lw_column *time;
    LW_TRY(lw_grouping_init(grouping, table, id, is_series, error));
    LW_TRY(resolve_time_column(loader, &time, error));
    if (is_series)
        lw_series_drop_rows(grouping, target, time, loader->context);
    if (time)
        LW_TRY(lw_grouping_sort_by_time(grouping, time, error));
    return time && is_series ? lw_series_check_times(grouping, target, loader->context, error)
                             : LW_OK;
}

lw_status lw_dataset_read(lw_dataset *dataset, const char *path, const lw_schema *roles,
                          const lw_schema *model_schema, const lw_read_config *config,
                          const lw_context *context, lw_error *error) {
    const char *id_name = roles->id || roles->kind == LW_INPUT_CURVES ? roles->id : "id";
    const char *last_input =
        model_schema ? model_schema->inputs[model_schema->input_count - 1].name : NULL;
    dataset_loader loader = {
        .dataset = dataset,
        .roles = roles,
        .context = context,
        .request = {
            .config = config,
            .thread_count = lw_get_thread_count(context),
            .string_columns = {id_name, roles->group, roles->has_classes ? roles->target : NULL},
            .expected_columns = {roles->id, roles->target, last_input},
            .preserves_codes = roles->is_case_base && !model_schema,
            .needs_workpiece = model_schema ? model_schema->group != NULL
                                            : dataset->needs_targets && !config->roles.group,
            .model_schema = model_schema}};
    LW_TRY(lw_report_progress(context, "reading", 0, "", error));
    LW_TRY(read_source(&loader, path, error));
    if (model_schema && model_schema->is_case_base)
        LW_TRY(add_unspecified_attributes(&dataset->table, model_schema, context, error));
    const lw_column *id;
    LW_TRY(resolve_id_column(&loader, &id, error));
    if (config->label_path)
        LW_TRY(join_label_file(&loader, &id, error));
    LW_TRY(lw_infer_column_types(&dataset->table, &loader.request, error));
    LW_TRY(group_rows(&loader, id, error));
    return lw_report_progress(context, "reading", 1, "", error);
}

/* Scores an implicit label column as the target: highest if it has one of the model's classes or,
 * without a model, a conventional name of the conforming class. */
static int score_implicit_label(const lw_column *column, const lw_schema *model_schema) {
    bool has_class = !model_schema && lw_find_conforming_class(&column->strings, NULL) != LW_NONE;
    for (size_t i = 0; model_schema && i < model_schema->classes.count; i++)
        has_class |= lw_find_class(&column->strings,
                                   lw_string_set_get(&model_schema->classes, i)) != LW_NONE;
    return 1 + (column->strings.count > 1) + 2 * has_class;
}

/* Writes the implicit label column with the highest score, or NULL if there is none. */
static lw_status select_implicit_label(const lw_table *table, const lw_schema *model_schema,
                                       lw_column **label, lw_error *error) {
    const lw_column *tied_column = NULL;
    int best_score = 0;
    *label = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        lw_column *column = &table->columns[i];
        if (column->source != LW_SOURCE_IMPLICIT_LABEL)
            continue;
        int score = score_implicit_label(column, model_schema);
        if (score == best_score) {
            tied_column = column;
        } else if (score > best_score) {
            best_score = score;
            *label = column;
            tied_column = NULL;
        }
    }
    if (*label && tied_column)
        return lw_fail(
            error, LW_BAD_DATA,
            "ambiguous target: the subdirectory levels '%s' and '%s' could both hold the "
            "labels; select one with --target",
            (*label)->name, tied_column->name);
    return LW_OK;
}

/* Tests whether the files have a column of labels that a misspelled --target could refer to. */
static bool has_label_candidate(const lw_dataset *dataset) {
    for (size_t i = 0; i < dataset->table.column_count; i++) {
        const lw_column *column = &dataset->table.columns[i];
        bool is_categorical = column->source == LW_SOURCE_CELLS &&
                              column->type == LW_COLUMN_STRING && !column->is_string_typed &&
                              column->strings.count > 1 &&
                              2 * column->strings.count <= dataset->grouping.example_count;
        if (is_categorical || column->source == LW_SOURCE_LABEL_FILE)
            return true;
    }
    return false;
}

static void convert_labels_to_numbers(lw_column *column, size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        size_t string_index = lw_cell_get_string_index(column->cells[row]);
        const char *label =
            string_index == LW_NONE ? "" : lw_string_set_get(&column->strings, string_index);
        double value;
        if (lw_number_parse(label, strlen(label), '.', &value))
            column->cells[row] = value;
    }
}

lw_status lw_dataset_get_target(lw_dataset *dataset, const lw_schema *roles,
                                const lw_schema *model_schema, const lw_column **target,
                                lw_error *error) {
    lw_table *table = &dataset->table;
    const char *name = roles->target;
    lw_column *column = name ? lw_table_find_column(table, name) : NULL;
    if (!column && (!name || model_schema || !has_label_candidate(dataset)))
        LW_TRY(select_implicit_label(table, model_schema, &column, error));
    if (!column)
        return name ? lw_table_require_column(table, name, target, error)
                    : lw_fail(error, LW_BAD_CALL,
                              "no target column is specified; name it with --target");
    *target = column;
    if (column->source == LW_SOURCE_IMPLICIT_LABEL && !roles->has_classes)
        convert_labels_to_numbers(column, table->row_count);
    return LW_OK;
}

void lw_dataset_free(lw_dataset *dataset) {
    lw_grouping_free(&dataset->grouping);
    lw_table_free(&dataset->table);
}
