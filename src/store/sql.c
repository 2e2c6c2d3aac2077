#include "store/sql.h"

#include "base/memory.h"

#include <stdarg.h>

void lw_sql_check_result(lw_store *store, int code) {
    if (store->status != LW_OK || code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return;
    store->status =
        lw_fail(&store->error,
                code == SQLITE_NOMEM                              ? LW_NO_MEMORY
                : code == SQLITE_NOTADB || code == SQLITE_CORRUPT ? LW_BAD_DATA
                                                                  : LW_IO_FAILED,
                "cannot access the store %s: %s", store->path, sqlite3_errmsg(store->connection));
}

void lw_sql_run_script(lw_store *store, const char *sql) {
    if (store->status == LW_OK)
        lw_sql_check_result(store, sqlite3_exec(store->connection, sql, NULL, NULL, NULL));
}

/* Returns NULL if the transaction has failed. */
static sqlite3_stmt *get_cached_statement(lw_store *store, const char *sql) {
    if (store->status != LW_OK)
        return NULL;
    for (size_t i = 0; i < store->statement_count; i++)
        if (store->statements[i].sql == sql)
            return store->statements[i].statement;
    if (!lw_reserve_capacity(&store->statements, &store->statement_capacity,
                             store->statement_count + 1, sizeof *store->statements)) {
        store->status = lw_fail_out_of_memory(&store->error);
        return NULL;
    }
    sqlite3_stmt *statement = NULL;
    lw_sql_check_result(store, sqlite3_prepare_v3(store->connection, sql, -1,
                                                  SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    if (statement)
        store->statements[store->statement_count++] =
            (lw_prepared_statement){.sql = sql, .statement = statement};
    return statement;
}

/* Binds the next of `arguments` to the parameter `index`, which counts from 1. */
static int bind_argument(sqlite3_stmt *statement, int index, char type, va_list *arguments) {
    if (type == 't')
        return sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1,
                                 SQLITE_STATIC);
    if (type == 'f')
        return sqlite3_bind_double(statement, index, va_arg(*arguments, double));
    if (type == 'b') {
        const lw_buffer *blob = va_arg(*arguments, const lw_buffer *);
        return blob->failed ? SQLITE_NOMEM
                            : sqlite3_bind_blob64(statement, index, blob->bytes, blob->length,
                                                  SQLITE_STATIC);
    }
    int64_t integer = va_arg(*arguments, int64_t);
    return type == 'n' && !integer ? sqlite3_bind_null(statement, index)
                                   : sqlite3_bind_int64(statement, index, integer);
}

static sqlite3_stmt *prepare_statement(lw_store *store, const char *sql, const char *types,
                                       va_list *arguments) {
    sqlite3_stmt *statement = get_cached_statement(store, sql);
    sqlite3_reset(statement);
    for (int i = 0; statement && types[i]; i++)
        lw_sql_check_result(store, bind_argument(statement, i + 1, types[i], arguments));
    return statement;
}

sqlite3_stmt *lw_sql_prepare(lw_store *store, const char *sql, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = prepare_statement(store, sql, types, &arguments);
    va_end(arguments);
    return statement;
}

bool lw_sql_fetch_row(lw_store *store, sqlite3_stmt *statement) {
    int code = store->status == LW_OK ? sqlite3_step(statement) : SQLITE_DONE;
    lw_sql_check_result(store, code);
    return code == SQLITE_ROW;
}

int64_t lw_sql_execute(lw_store *store, const char *sql, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = prepare_statement(store, sql, types, &arguments);
    va_end(arguments);
    bool has_row = lw_sql_fetch_row(store, statement);
    int64_t first_value = has_row ? sqlite3_column_int64(statement, 0) : 0;
    while (has_row)
        has_row = lw_sql_fetch_row(store, statement);
    return first_value;
}

const char *lw_sql_get_string(sqlite3_stmt *statement, int column) {
    return (const char *)sqlite3_column_text(statement, column);
}

lw_buffer lw_sql_get_blob(sqlite3_stmt *statement, int column) {
    char *bytes = (char *)sqlite3_column_blob(statement, column);
    return (lw_buffer){.bytes = bytes ? bytes : "",
                       .length = (size_t)sqlite3_column_bytes(statement, column)};
}
