#include "station/core/labels.h"

#include "data/classes.h"
#include "data/missing_values.h"
#include "data/table.h"
#include "platform/file_access.h"
#include "readers/cell.h"
#include "readers/common.h"
#include "readers/file_reader.h"
#include "readers/registry.h"
#include "station/core/message_content.h"
#include "station/core/station_state.h"
#include "store/recipes.h"
#include "store/records.h"

#include <string.h>

bool lw_is_label(const char *label, bool has_classes) {
    return !(has_classes ? lw_is_missing_label : lw_is_missing_number)(label, strlen(label));
}

/* Writes `label` to `normalized_label` as the class name in `schema`, which may be NULL, or, for a
 * numeric target, as a decimal number. */
static lw_status normalize_label(const lw_schema *schema, const char *label,
                                 lw_short_string *normalized_label, lw_error *error) {
    size_t length = strlen(label);
    double point_value;
    double comma_value;
    if (length >= LW_NAME_SIZE || !lw_is_utf8(label, length))
        return lw_fail(error, LW_BAD_DATA,
                       "a label must be UTF-8 text of at most %d bytes; got %zu bytes",
                       LW_NAME_SIZE - 1, length);
    size_t class_index = schema ? lw_find_class(&schema->classes, label) : LW_NONE;
    lw_format_string(normalized_label->text, sizeof normalized_label->text, "%s",
                     class_index == LW_NONE ? label
                                            : lw_string_set_get(&schema->classes, class_index));
    bool may_be_class = !schema || schema->has_classes;
    if (may_be_class && length && class_index == LW_NONE && !lw_is_label(label, true))
        return lw_fail(error, LW_BAD_DATA,
                       "invalid label '%s': training reads it as a missing value, not as a class",
                       label);
    if (may_be_class || !length)
        return LW_OK;
    if (schema->kind == LW_INPUT_SERIES)
        return lw_fail(error, LW_BAD_DATA,
                       "invalid label '%s': a forecast takes no labels, since its targets are the "
                       "subsequent readings",
                       label);
    bool parses_with_point = lw_parse_cell_number(label, length, '.', &point_value);
    bool parses_with_comma = lw_parse_cell_number(label, length, ',', &comma_value);
    if ((!parses_with_point && !parses_with_comma) ||
        !lw_is_valid_sample(parses_with_point ? point_value : comma_value) ||
        (parses_with_point && parses_with_comma && strchr(label, ',')))
        return lw_fail(error, LW_BAD_DATA,
                       "invalid label '%s' for target column '%s': expected a number, such as 12.5",
                       label, schema->target);
    *normalized_label = lw_format_short_number(parses_with_point ? point_value : comma_value);
    return LW_OK;
}

/* Requires a transaction of the writer, which an invalid label fails. */
static void write_label(lw_station *station, int64_t record, const char *recipe,
                        const char *label) {
    LW_AUTO(lw_release_version)
    lw_model_version *version = lw_acquire_version(station, lw_find_deployment(station, recipe));
    lw_short_string normalized_label = {""};
    lw_error error;
    lw_store_check_status(station->writer,
                          normalize_label(version ? &version->model->inference.schema : NULL, label,
                                          &normalized_label, &error),
                          &error);
    lw_store_set_label(station->writer, record,
                       *normalized_label.text ? normalized_label.text : NULL, "http");
}

lw_status lw_label_record(lw_station *station, int64_t record, const char *label, lw_error *error) {
    lw_store *store = station->writer;
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    const char *recipe = lw_store_get_record_recipe(store, record);
    bool exists = recipe != NULL;
    if (exists)
        write_label(station, record, recipe, label);
    LW_TRY(lw_store_end_transaction(store, error));
    return exists ? LW_OK
                  : lw_fail(error, LW_BAD_CALL, "there is no record %lld", (long long)record);
}

/* A file of labels. Its columns hold only strings. */
typedef struct {
    lw_table table;
    const char *recipe;
    lw_schema roles;
    const lw_column *labels;
} label_file;

static void free_label_file(label_file *file) {
    lw_table_free(&file->table);
    lw_schema_free(&file->roles);
}

/* `key` is a part's id, or the name or path of its file. Returns 0 if no such part is stored. */
static int64_t find_part(lw_store *store, const char *recipe, const char *key) {
    int64_t record = lw_store_find_part(store, recipe, key);
    if (record)
        return record;
    char stem[LW_NAME_SIZE];
    const char *name = lw_get_base_name(key);
    lw_format_string(stem, sizeof stem, "%.*s", (int)lw_get_stem_length(name), name);
    return lw_is_data_file(name) ? lw_store_find_part(store, recipe, stem) : 0;
}

/* As with `train --labels`, a column of file names may have any name. */
static const lw_column *find_key_column(lw_store *store, const label_file *file) {
    const lw_table *table = &file->table;
    const lw_column *key = file->roles.id ? lw_table_find_column(table, file->roles.id) : NULL;
    key = key ? key : lw_table_find_column(table, "id");
    for (const lw_column *column = table->columns;
         !key && column < table->columns + table->column_count; column++) {
        if (column == file->labels || column->strings.count != table->row_count)
            continue;
        for (size_t i = 0; !key && i < column->strings.count; i++) {
            const char *text = lw_string_set_get(&column->strings, i);
            double number; /* a measurement could equal an id by chance */
            if (!lw_parse_cell_number(text, strlen(text), '.', &number) &&
                find_part(store, file->recipe, text))
                key = column;
        }
    }
    return key;
}

static lw_status read_label_file(lw_station *station, const lw_buffer *content, label_file *file,
                                 lw_error *error) {
    static const char name[] = "the labels";
    LW_AUTO(lw_release_version)
    lw_model_version *version =
        lw_acquire_version(station, lw_find_deployment(station, file->recipe));
    const lw_role_config *role_config = &station->read_config.roles;
    file->roles.has_classes = true;
    LW_TRY(version ? lw_resolve_column_roles(version->model, role_config, &file->roles, error)
                   : lw_schema_set_roles(&file->roles, role_config, NULL, error));
    LW_AUTO(lw_message_content_free) lw_message_content attached = {0};
    LW_TRY(lw_message_content_init(&attached, &station->read_config, name, content, error));
    const char *target = file->roles.target;
    lw_read_request request = {.config = &attached.read_config,
                               .thread_count = 1,
                               .expected_columns = {target, "id", "label"},
                               .all_strings = true};
    LW_TRY(lw_read_file(name, &request, &file->table, NULL, error));
    LW_TRY(lw_convert_string_columns(&file->table, &request, error));
    bool uses_target = target && (lw_table_find_column(&file->table, target) ||
                                  !lw_table_find_column(&file->table, "label"));
    return lw_table_require_column(&file->table, uses_target ? target : "label", &file->labels,
                                   error);
}

/* A curve has many rows, and a later row may correct a result, so an id's last label applies.
 */
static lw_status apply_labels(lw_station *station, const label_file *file, json_t **result,
                              lw_error *error) {
    lw_store *store = station->writer;
    const lw_column *ids = find_key_column(store, file);
    if (!ids)
        LW_TRY(lw_table_require_column(&file->table, file->roles.id ? file->roles.id : "id", &ids,
                                       error));
    LW_OWNED const char **labels = lw_alloc_zeroed(ids->strings.count, sizeof *labels);
    if (!labels)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < file->table.row_count; row++) {
        size_t id_index = lw_cell_get_string_index(ids->cells[row]);
        size_t label_index = lw_cell_get_string_index(file->labels->cells[row]);
        const char *label =
            label_index == LW_NONE ? "" : lw_string_set_get(&file->labels->strings, label_index);
        if (id_index != LW_NONE && lw_is_label(label, file->roles.has_classes))
            labels[id_index] = label;
    }
    json_t *unknown_ids = json_array();
    size_t labelled_count = 0;
    for (size_t i = 0; i < ids->strings.count; i++) {
        const char *id = lw_string_set_get(&ids->strings, i);
        int64_t record = labels[i] ? find_part(store, file->recipe, id) : 0;
        if (record) {
            lw_store_adopt_part(store, file->recipe, record);
            write_label(station, record, file->recipe, labels[i]);
            labelled_count++;
        } else if (labels[i]) {
            lw_json_append(&unknown_ids, json_string(id));
        }
    }
    *result = json_pack("{so so}", "labelled", lw_json_create_size(labelled_count), "unknown",
                        unknown_ids);
    return *result ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_label_parts(lw_station *station, const char *recipe, const lw_buffer *file,
                         json_t **result, lw_error *error) {
    LW_AUTO(free_label_file) label_file labels = {.recipe = recipe};
    LW_TRY(read_label_file(station, file, &labels, error));
    lw_error reason;
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    lw_store_check_status(station->writer, apply_labels(station, &labels, result, &reason),
                          &reason);
    return lw_store_end_transaction(station->writer, error);
}
