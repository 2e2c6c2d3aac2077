#include "store/extract.h"

#include "base/memory.h"
#include "base/number.h"
#include "data/missing_values.h"
#include "store/content.h"
#include "store/sql.h"

#include <stdlib.h>
#include <xxhash.h>

/* The result columns of select_records. */
enum {
    RECORD_COLUMN,
    ID_COLUMN,
    ATTEMPT_COLUMN,
    LABEL_COLUMN,
    MODEL_COLUMN,
    CONTENT_COLUMN,
    TEST_SET_COLUMN,
    TRAINING_DATA_COLUMN
};

lw_short_string lw_get_group_name(const lw_table *table, const lw_schema *roles, const size_t *rows,
                                  size_t row_count) {
    const char *names[] = {roles->group, LW_WORKPIECE_COLUMN};
    for (size_t i = 0; roles->group && i < LW_COUNT(names); i++) {
        const lw_column *column = lw_table_find_column(table, names[i]);
        for (size_t k = 0; column && k < row_count; k++)
            if (!lw_cell_is_missing(column->cells[rows[k]]))
                return lw_format_cell(column, rows[k]);
    }
    return (lw_short_string){""};
}

bool lw_is_test_key(const char *key, size_t length) {
    return XXH3_64bits(key, length) % 4 == 0;
}

static lw_status fill_cells(const lw_table *table, lw_column *column, size_t first_row,
                            const char *text, bool parses_number, lw_error *error) {
    double number;
    if (parses_number && lw_number_parse(text, strlen(text), '.', &number) && isfinite(number))
        column->cells[first_row] = number;
    else if (!lw_column_set_string(column, first_row, text, strlen(text)))
        return lw_fail_out_of_memory(error);
    for (size_t row = first_row; row < table->row_count; row++)
        column->cells[row] = column->cells[first_row];
    return LW_OK;
}

static lw_column *find_or_add_column(lw_table *table, const char *name) {
    lw_column *column = lw_table_find_column(table, name);
    return column ? column : lw_table_add_column(table, name);
}

lw_status lw_fill_column(lw_table *table, const char *name, size_t first_row, const char *text,
                         lw_error *error) {
    lw_column *column = find_or_add_column(table, name);
    return column ? fill_cells(table, column, first_row, text, false, error)
                  : lw_fail_out_of_memory(error);
}

/* Each attempt at a part is an example of its own; a machine's records are one series. */
static lw_status add_id(sqlite3_stmt *record, const lw_schema *roles, size_t first_row,
                        lw_table *table, lw_error *error) {
    const char *name = roles->id ? roles->id : "id";
    int64_t attempt = sqlite3_column_int64(record, ATTEMPT_COLUMN);
    if (roles->kind == LW_INPUT_ROWS && !roles->id)
        return LW_OK;
    LW_AUTO(lw_buffer_free) lw_buffer id = {0};
    lw_buffer_append_string(
        &id, attempt || roles->kind == LW_INPUT_SERIES ? lw_sql_get_string(record, ID_COLUMN) : "");
    if (attempt != 1 && roles->kind != LW_INPUT_SERIES)
        lw_buffer_append_format(&id, "#%lld", sqlite3_column_int64(record, RECORD_COLUMN));
    LW_TRY(lw_buffer_check_allocation(&id, error));
    LW_TRY(lw_fill_column(table, name, first_row, id.bytes, error));
    lw_table_find_column(table, name)->source =
        roles->kind == LW_INPUT_ROWS ? LW_SOURCE_CELLS : LW_SOURCE_IMPLICIT_ID;
    return LW_OK;
}

static lw_status add_record(sqlite3_stmt *record, const lw_schema *roles, lw_table *table,
                            lw_error *error) {
    size_t first_row = table->row_count;
    char name[48];
    lw_format_string(name, sizeof name, "record %lld", sqlite3_column_int64(record, RECORD_COLUMN));
    LW_TRY(lw_content_unpack(lw_sql_get_blob(record, CONTENT_COLUMN), name, table, error));
    LW_TRY(add_id(record, roles, first_row, table, error));
    lw_short_string group = lw_get_group_name(table, roles, &first_row, 1);
    const lw_column *groups = *group.text ? lw_table_find_column(table, roles->group) : NULL;
    if (*group.text && (!groups || lw_cell_is_missing(groups->cells[first_row])))
        LW_TRY(lw_fill_column(table, roles->group, first_row, group.text, error));
    const char *label = lw_sql_get_string(record, LABEL_COLUMN);
    if (!label || roles->kind == LW_INPUT_SERIES)
        return LW_OK;
    lw_column *target = find_or_add_column(table, roles->target ? roles->target : "label");
    if (!target)
        return lw_fail_out_of_memory(error);
    /* A predicted record's content omits its model's target, so a column of this name holds another
     * quantity. */
    if (sqlite3_column_int64(record, MODEL_COLUMN) && !lw_cell_is_missing(target->cells[first_row]))
        return LW_OK;
    return fill_cells(table, target, first_row, label, !roles->has_classes, error);
}

static lw_status find_recipe(lw_store *store, const char *requested_name, char **recipe,
                             lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer recipe_list = {0};
    size_t recipe_count = 0;
    sqlite3_stmt *row =
        lw_sql_prepare(store, "SELECT DISTINCT recipe FROM records WHERE usable", "");
    for (; lw_sql_fetch_row(store, row); recipe_count++) {
        const char *name = lw_sql_get_string(row, 0);
        bool has_exact_match = requested_name && *recipe && strcmp(requested_name, *recipe) == 0;
        if (!name ||
            (!has_exact_match && (!requested_name || lw_is_same_name(requested_name, name)) &&
             !lw_set_string(recipe, name)))
            return lw_fail_out_of_memory(error);
        lw_buffer_append_list_item(&recipe_list, name);
    }
    if (!recipe_count)
        return lw_fail(error, LW_BAD_DATA, "%s has no records that are usable", store->path);
    return *recipe && (requested_name || recipe_count == 1)
               ? LW_OK
               : lw_fail(error, LW_BAD_CALL, "specify one of the recipes in %s with --recipe: %s",
                         store->path, lw_buffer_get_string(&recipe_list));
}

static bool requires_labels(lw_store *store, lw_record_query query, const char *recipe) {
    if (query.roles->kind == LW_INPUT_SERIES || query.subset == LW_ALL_RECORDS)
        return false;
    return query.subset >= LW_TRAINING_RECORDS ||
           (query.roles->target &&
            lw_sql_execute(store,
                           "SELECT 1 FROM records WHERE recipe = ? AND label IS NOT NULL LIMIT 1",
                           "t", recipe));
}

/* Readings that were supplied as training data come first in a series, and are never in the test
 * set. */
static sqlite3_stmt *select_records(lw_store *store, lw_record_query query, const char *recipe,
                                    bool is_labelled_only) {
    bool is_series = query.roles->kind == LW_INPUT_SERIES;
    bool is_split = query.subset >= LW_TRAINING_RECORDS;
    bool is_training = query.subset == LW_TRAINING_RECORDS;
    int64_t first_test_record =
        !is_series || !is_split ? 0
                                : lw_sql_execute(store,
                                                 "WITH live AS (SELECT record FROM records "
                                                 "WHERE recipe = ? AND source != 'given') "
                                                 "SELECT record FROM live ORDER BY record LIMIT "
                                                 "1 OFFSET (SELECT count(*) * 3 / 4 FROM live)",
                                                 "t", recipe);
#define SELECT_RECORDS                                                                             \
    "SELECT record, id, attempt, label, model, content, held, source = 'given' FROM records "      \
    "JOIN contents USING (record) WHERE recipe = ?1 AND usable AND record > ?7 "                   \
    "AND (NOT ?2 OR label IS NOT NULL OR model IS NULL) AND (NOT ?3 OR sampled) "                  \
    "AND (NOT ?4 OR (record >= ?5 AND source != 'given') != ?6) "
    return lw_sql_prepare(store,
                          is_series ? SELECT_RECORDS "ORDER BY source != 'given', record"
                                    : SELECT_RECORDS "ORDER BY record",
                          "tiiiiii", recipe, (int64_t)is_labelled_only,
                          (int64_t)(query.subset == LW_SAMPLED_RECORDS),
                          (int64_t)(is_series && is_split), first_test_record, (int64_t)is_training,
                          query.after_record);
}

static lw_status unpack_record(sqlite3_stmt *record, lw_table *table, lw_error *error) {
    return lw_table_add_file(table, "a record")
               ? lw_content_unpack(lw_sql_get_blob(record, CONTENT_COLUMN), "a record", table,
                                   error)
               : lw_fail_out_of_memory(error);
}

/* A part may have been stored before its model's group column was known, so where it has a group,
 * the group overrides the column `held`. */
static lw_status determine_test_set_membership(sqlite3_stmt *record, const lw_schema *roles,
                                               bool *is_in_test_set, lw_error *error) {
    *is_in_test_set = sqlite3_column_int(record, TEST_SET_COLUMN);
    if (!roles->group || sqlite3_column_int(record, TRAINING_DATA_COLUMN))
        return LW_OK;
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(unpack_record(record, &table, error));
    lw_short_string group = lw_get_group_name(&table, roles, &(size_t){0}, 1);
    if (*group.text)
        *is_in_test_set = lw_is_test_key(group.text, strlen(group.text));
    return LW_OK;
}

/* Adds the record if it has a label or, having been collected without a model, a target among its
 * columns. A non-numeric label of a numeric target, such as "pending", is an error except in a
 * station's retraining, which skips it. */
static lw_status add_labelled_record(sqlite3_stmt *record, lw_record_query query, lw_table *table,
                                     lw_error *error) {
    const lw_schema *roles = query.roles;
    const char *label = lw_sql_get_string(record, LABEL_COLUMN);
    if (query.subset >= LW_TRAINING_RECORDS) {
        bool is_in_test_set;
        LW_TRY(determine_test_set_membership(record, roles, &is_in_test_set, error));
        if (is_in_test_set == (query.subset == LW_TRAINING_RECORDS))
            return LW_OK;
    }
    double number;
    if (label && !roles->has_classes && !lw_number_parse(label, strlen(label), '.', &number))
        return query.subset >= LW_TRAINING_RECORDS || lw_is_missing_number(label, strlen(label))
                   ? LW_OK
                   : lw_fail(error, LW_BAD_DATA,
                             "%s, record %lld: the label of '%s' is '%s'; expected a number",
                             table->files[0].path, sqlite3_column_int64(record, RECORD_COLUMN),
                             lw_sql_get_string(record, ID_COLUMN), label);
    if (label)
        return add_record(record, roles, table, error);
    LW_AUTO(lw_table_free) lw_table record_table = {0};
    LW_TRY(unpack_record(record, &record_table, error));
    const lw_column *target = lw_table_find_column(&record_table, roles->target);
    for (size_t row = 0; target && row < record_table.row_count; row++)
        if (!lw_cell_is_missing(target->cells[row]))
            return add_record(record, roles, table, error);
    return LW_OK;
}

lw_status lw_store_extract_table(lw_store *store, lw_record_query query, lw_table *table,
                                 lw_error *error) {
    LW_OWNED char *recipe = NULL;
    lw_error reason;
    if (!lw_table_add_file(table, store->path))
        return lw_fail_out_of_memory(error);
    lw_store_begin_transaction(store, LW_STORE_READ);
    lw_store_check_status(store, find_recipe(store, query.recipe, &recipe, &reason), &reason);
    bool is_labelled_only = requires_labels(store, query, recipe);
    for (sqlite3_stmt *row = select_records(store, query, recipe, is_labelled_only);
         lw_sql_fetch_row(store, row);)
        lw_store_check_status(store,
                              is_labelled_only ? add_labelled_record(row, query, table, &reason)
                                               : add_record(row, query.roles, table, &reason),
                              &reason);
    LW_TRY(lw_store_end_transaction(store, error));
    return table->row_count || query.subset > LW_TRAINING_RECORDS
               ? LW_OK
               : lw_fail(error, LW_BAD_DATA,
                         "%s has no labelled records of the recipe '%s' to train on", store->path,
                         recipe);
}
