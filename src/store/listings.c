#include "store/listings.h"

#include "base/text.h"
#include "data/table_writer.h"
#include "store/sql.h"

#include <string.h>

#define SELECT_RECORDS                                                                             \
    "SELECT record, time, recipe, id, attempt, model, prediction, verdict, note, label, sampled "

/* The columns named "answer" and "comparison" hold JSON. */
static json_t *convert_column_to_json(sqlite3_stmt *statement, int column, const char *name) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return lw_json_create_number(sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
        return lw_matches_keyword(name, strlen(name), "answer|comparison")
                   ? json_loads(lw_sql_get_string(statement, column), 0, NULL)
                   : json_string(lw_sql_get_string(statement, column));
    default:
        return json_null();
    }
}

static json_t *fetch_json_rows(lw_store *store, sqlite3_stmt *statement) {
    json_t *rows = json_array();
    while (lw_sql_fetch_row(store, statement)) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *name = sqlite3_column_name(statement, i);
            lw_json_set(&row, name, name ? convert_column_to_json(statement, i, name) : NULL);
        }
        lw_json_append(&rows, row);
    }
    return rows;
}

/* `sql` has one parameter, the recipe. */
static json_t *query_recipe(lw_store *store, const char *sql, const char *recipe) {
    return fetch_json_rows(store, lw_sql_prepare(store, sql, "t", recipe));
}

json_t *lw_store_list_versions(lw_store *store, const char *recipe) {
    return query_recipe(store,
                        "SELECT model, time, origin, comparison FROM models WHERE recipe = ? "
                        "ORDER BY model DESC LIMIT 50",
                        recipe);
}

json_t *lw_store_list_activations(lw_store *store, const char *recipe) {
    return query_recipe(
        store,
        "SELECT time, model, action FROM changes WHERE recipe = ? ORDER BY change DESC LIMIT 50",
        recipe);
}

int64_t lw_store_count_labelled_records(lw_store *store, const char *recipe) {
    return lw_sql_execute(
        store,
        "SELECT count(*) FROM records INDEXED BY labelled WHERE recipe = ? AND label IS NOT NULL",
        "t", recipe);
}

json_t *lw_store_compute_sample_error(lw_store *store, const char *recipe, int64_t model_version,
                                      bool has_classes) {
    static const char sql[] =
        "SELECT count(*) AS parts, "
        "avg(iif(?3, lower(prediction) != lower(label), abs(prediction - label))) AS error "
        "FROM (SELECT prediction, label FROM records INDEXED BY labelled_sample "
        "WHERE model = ?2 AND recipe = ?1 AND label IS NOT NULL AND sampled "
        "ORDER BY record DESC LIMIT 1000) WHERE prediction IS NOT NULL";
    return fetch_json_rows(
        store, lw_sql_prepare(store, sql, "tii", recipe, model_version, (int64_t)has_classes));
}

json_t *lw_store_list_newest_records(lw_store *store, const char *recipe) {
    static const char all_recipes_sql[] =
        SELECT_RECORDS "FROM records ORDER BY record DESC LIMIT 25";
    if (!recipe)
        return fetch_json_rows(store, lw_sql_prepare(store, all_recipes_sql, ""));
    return query_recipe(store,
                        SELECT_RECORDS "FROM records INDEXED BY by_recipe WHERE recipe = ? "
                                       "ORDER BY record DESC LIMIT 25",
                        recipe);
}

json_t *lw_store_list_uncertain_records(lw_store *store, const char *recipe) {
    return query_recipe(store,
                        SELECT_RECORDS "FROM records WHERE recipe = ? AND label IS NULL "
                                       "AND doubt > 0.05 AND NOT sampled "
                                       "ORDER BY doubt DESC LIMIT 25",
                        recipe);
}

json_t *lw_store_list_unlabelled_records(lw_store *store, const char *recipe) {
    static const char all_recipes_sql[] =
        SELECT_RECORDS "FROM records WHERE label IS NULL AND usable ORDER BY record DESC LIMIT 25";
    if (!recipe)
        return fetch_json_rows(store, lw_sql_prepare(store, all_recipes_sql, ""));
    return query_recipe(store,
                        SELECT_RECORDS "FROM records INDEXED BY waiting WHERE recipe = ? "
                                       "AND label IS NULL AND sampled "
                                       "ORDER BY record DESC LIMIT 25",
                        recipe);
}

json_t *lw_store_list_record_details(lw_store *store, int64_t number) {
    static const char sql[] = SELECT_RECORDS ", answer FROM records WHERE record = ?";
    return fetch_json_rows(store, lw_sql_prepare(store, sql, "i", number));
}

void lw_store_export_records(lw_store *store, int64_t *cursor, lw_table *table) {
    lw_table_writer writer = {.table = table};
    sqlite3_stmt *row = lw_sql_prepare(
        store,
        "SELECT record, strftime('%Y-%m-%dT%H:%M:%fZ', time, 'unixepoch') AS time, recipe, id, "
        "attempt, prediction, verdict, note, label, model, source, sampled, held FROM records "
        "WHERE record > ? ORDER BY record LIMIT 1000",
        "i", *cursor);
    for (int i = 0; row && i < sqlite3_column_count(row); i++)
        writer.failed |= !lw_table_add_column(table, sqlite3_column_name(row, i));
    while (lw_sql_fetch_row(store, row)) {
        *cursor = sqlite3_column_int64(row, 0);
        lw_table_writer_begin_row(&writer);
        for (int i = 0; i < sqlite3_column_count(row); i++)
            lw_table_writer_add_string(&writer, "", lw_sql_get_string(row, i));
    }
    lw_store_check_allocation(store, !writer.failed);
}
