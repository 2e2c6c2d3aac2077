/* The connection's members and its prepared statements. Private to store/ and its tests. */
#pragma once

#include "base/json.h"
#include "platform/filesystem.h"
#include "platform/thread.h"
#include "store/store.h"

#include <sqlite3.h>

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} lw_prepared_statement;

struct lw_store {
    sqlite3 *connection;
    const char *path; /* not owned */
    /* Of a store that is open for writing */
    int lock_descriptor;  /* otherwise -1 */
    uint64_t wal_file_id; /* of the write-ahead log; 0 until that exists */

    lw_mutex mutex; /* protects the connection and all that follows */
    lw_prepared_statement *statements;
    size_t statement_count;
    size_t statement_capacity;
    lw_store_access transaction_access;
    int64_t change_count; /* SQLite's count of changed rows after the last transaction */
    bool needs_checkpoint;
    double last_write_time; /* by lw_get_monotonic_seconds */
    lw_status status;       /* the first failure of the transaction */
    lw_error error;
};

/* Fails the transaction if the SQLite result `code` is an error. */
void lw_sql_check_result(lw_store *store, int code);
/* Runs the statements in `sql`, which have no parameters, without caching them. */
void lw_sql_run_script(lw_store *store, const char *sql);

/* Returns the statement for `sql` with the arguments bound; NULL if the transaction has failed.
 * `sql` must be a constant, since its address is the cache key. `types` has one letter for each
 * argument, which must outlive the rows: t a string or NULL, i an int64_t, n an int64_t that is
 * NULL if it is 0, f a double, b a const lw_buffer * as a blob. */
sqlite3_stmt *lw_sql_prepare(lw_store *store, const char *sql, const char *types, ...);
/* Advances to the statement's next row. Returns false after the last one. */
bool lw_sql_fetch_row(lw_store *store, sqlite3_stmt *statement);
/* Runs `sql`, with arguments as for lw_sql_prepare, to its end. Returns the integer in the first
 * column of its first row, or 0 if it has no row. */
int64_t lw_sql_execute(lw_store *store, const char *sql, const char *types, ...);

/* Both return a view that is valid until the next row. The string of an SQL NULL is NULL. */
const char *lw_sql_get_string(sqlite3_stmt *statement, int column);
lw_buffer lw_sql_get_blob(sqlite3_stmt *statement, int column);
