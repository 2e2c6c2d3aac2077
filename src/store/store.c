#include "store/store.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/memory.h"
#include "platform/clock.h"
#include "platform/file_access.h"
#include "platform/network_filesystem.h"
#include "store/sql.h"

#include <stdlib.h>
#include <string.h>

LW_EMBED(lw_schema_sql, LW_ROOT "src/store/schema.sql");
LW_EMBED(lw_migration_2_sql, LW_ROOT "src/store/migration_2.sql");

enum { APPLICATION_ID = 0x6c696e65 /* "line" */ };
enum { FORMAT_VERSION = 2, BUSY_TIMEOUT_MILLISECONDS = 10000 };

bool lw_is_store(const char *path) {
    static const char signature[] = "SQLite format 3";
    LW_AUTO(lw_buffer_free) lw_buffer prefix = {0};
    return lw_is_regular_file(path) &&
           lw_file_read_prefix(path, sizeof signature, &prefix, NULL) == LW_OK &&
           prefix.length == sizeof signature &&
           memcmp(prefix.bytes, signature, sizeof signature) == 0;
}

static int64_t read_format_version(lw_store *store) {
    return lw_sql_execute(store, "PRAGMA user_version", "");
}

/* Creates or migrates the tables if `access` allows it, and validates the format. Both share one
 * transaction, so a crash leaves the previous format intact. */
static lw_status prepare_schema(lw_store *store, lw_store_access access, lw_error *error) {
    lw_store_begin_transaction(store, access);
    if (access == LW_STORE_WRITE &&
        !lw_sql_execute(store, "SELECT count(*) FROM sqlite_schema", "")) {
        char pragmas[96];
        lw_format_string(pragmas, sizeof pragmas,
                         "PRAGMA application_id = %d; PRAGMA user_version = 1", APPLICATION_ID);
        lw_sql_run_script(store, lw_schema_sql);
        lw_sql_run_script(store, pragmas);
    }
    int64_t application_id = lw_sql_execute(store, "PRAGMA application_id", "");
    if (access == LW_STORE_WRITE && application_id == APPLICATION_ID &&
        read_format_version(store) == 1)
        lw_sql_run_script(store, lw_migration_2_sql);
    int64_t version = read_format_version(store);
    LW_TRY(lw_store_end_transaction(store, error));
    if (application_id != APPLICATION_ID)
        return lw_fail(error, LW_BAD_DATA,
                       "%s is not a station's store: expected the SQLite application_id %d, got "
                       "%lld",
                       store->path, APPLICATION_ID, (long long)application_id);
    if (version < 1 || version > FORMAT_VERSION)
        return lw_fail(error, LW_BAD_DATA,
                       "the store %s has format version %d; expected 1 to %d: upgrade linewise",
                       store->path, (int)version, FORMAT_VERSION);
    return LW_OK;
}

/* Creates the file if it is missing. Only its owner and group may read a new store. */
static lw_status acquire_writer_lock(lw_store *store, lw_error *error) {
    if (lw_is_on_network_filesystem(store->path))
        return lw_fail(error, LW_BAD_CALL,
                       "the store %s is on a network file system, where SQLite's write-ahead log "
                       "does not work; set --store to a path on a local disk",
                       store->path);
    store->lock_descriptor = lw_open_or_create_file(store->path);
    if (store->lock_descriptor < 0)
        return lw_fail_system_call(error, "open the store", store->path);
    if (!lw_try_lock_file(store->lock_descriptor))
        return lw_fail(error, LW_IO_FAILED,
                       "the store %s is locked by another station; set --store to another path",
                       store->path);
    return LW_OK;
}

/* Returns 0 if the write-ahead log does not exist. */
static uint64_t get_wal_file_id(const lw_store *store) {
    lw_file_info info;
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(store->connection, "main"));
    return lw_get_file_info(path, &info) ? info.file_id : 0;
}

static lw_status enable_wal(lw_store *store, lw_error *error) {
    lw_sql_run_script(store, "PRAGMA journal_mode = WAL");
    read_format_version(store); /* the first read creates the log */
    if (store->status != LW_OK)
        return lw_fail(error, store->status, "%s", store->error.message);
    store->wal_file_id = get_wal_file_id(store);
    store->needs_checkpoint = true;
    return store->wal_file_id ? LW_OK
                              : lw_fail(error, LW_IO_FAILED,
                                        "the store %s cannot use a write-ahead log", store->path);
}

static lw_status open_connection(lw_store *store, lw_store_access access, lw_error *error) {
    /* SQLite gives some bare names, such as ":memory:", another meaning. */
    LW_AUTO(lw_buffer_free) lw_buffer explicit_path = {0};
    lw_buffer_append_format(&explicit_path, "%s%s", *store->path == '/' ? "" : "./", store->path);
    LW_TRY(lw_buffer_check_allocation(&explicit_path, error));
    lw_sql_check_result(store, sqlite3_open_v2(explicit_path.bytes, &store->connection,
                                               SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE, NULL));
    sqlite3_busy_timeout(store->connection, BUSY_TIMEOUT_MILLISECONDS);
    lw_sql_run_script(store, access == LW_STORE_WRITE
                                 ? "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
                                   "PRAGMA journal_size_limit = 67108864"
                                 : "PRAGMA query_only = ON");
    return store->status == LW_OK ? LW_OK
                                  : lw_fail(error, store->status, "%s", store->error.message);
}

lw_status lw_store_open(const char *path, lw_store_access access, lw_store **store,
                        lw_error *error) {
    *store = lw_alloc_zeroed(1, sizeof **store);
    if (!*store)
        return lw_fail_out_of_memory(error);
    **store = (lw_store){.path = path, .lock_descriptor = -1};
    lw_mutex_init(&(*store)->mutex);
    if (access == LW_STORE_WRITE)
        LW_TRY(acquire_writer_lock(*store, error));
    LW_TRY(open_connection(*store, access, error));
    LW_TRY(prepare_schema(*store, access, error));
    return access == LW_STORE_WRITE ? enable_wal(*store, error) : LW_OK;
}

void lw_store_close(lw_store **store) {
    lw_store *closed = lw_move_pointer(store);
    if (!closed)
        return;
    for (size_t i = 0; i < closed->statement_count; i++)
        sqlite3_finalize(closed->statements[i].statement);
    free(closed->statements);
    sqlite3_close(closed->connection);
    lw_close_descriptor(&closed->lock_descriptor);
    lw_mutex_destroy(&closed->mutex);
    free(closed);
}

bool lw_store_get_file_info(const lw_store *store, lw_file_info *info) {
    return lw_get_descriptor_info(store->lock_descriptor, info);
}

/* SQLite continues to write to a moved file through its descriptor, and reports success. */
static void check_file_location(lw_store *store) {
    if (store->status != LW_OK || !store->wal_file_id)
        return;
    int has_moved = 0;
    sqlite3_file_control(store->connection, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved || get_wal_file_id(store) != store->wal_file_id)
        store->status = lw_fail(&store->error, LW_IO_FAILED,
                                "the store %s or its -wal file was moved or deleted; move it "
                                "back, or restart the station",
                                store->path);
}

lw_status lw_store_check_location(lw_store *store, lw_error *error) {
    lw_store_begin_transaction(store, LW_STORE_READ);
    check_file_location(store);
    return lw_store_end_transaction(store, error);
}

void lw_store_begin_transaction(lw_store *store, lw_store_access access) {
    lw_mutex_lock(&store->mutex);
    store->status = LW_OK;
    store->transaction_access = access;
    if (access == LW_STORE_WRITE)
        check_file_location(store);
    lw_sql_execute(store, access == LW_STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", "");
}

lw_status lw_store_end_transaction(lw_store *store, lw_error *error) {
    for (size_t i = 0; i < store->statement_count; i++)
        sqlite3_reset(store->statements[i].statement);
    lw_sql_execute(store, "COMMIT", "");
    if (store->transaction_access == LW_STORE_WRITE)
        check_file_location(store);
    if (store->change_count != sqlite3_total_changes64(store->connection)) {
        store->change_count = sqlite3_total_changes64(store->connection);
        store->needs_checkpoint = true;
        store->last_write_time =
            store->status == LW_OK ? lw_get_monotonic_seconds() : store->last_write_time;
    }
    lw_status status = store->status;
    if (status != LW_OK) {
        sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
        lw_error_set_message(error, "%s", store->error.message);
    }
    lw_mutex_unlock(&store->mutex);
    return status;
}

void lw_store_check_status(lw_store *store, lw_status status, const lw_error *error) {
    if (store->status != LW_OK || status == LW_OK)
        return;
    store->status = status;
    store->error = *error;
}

void lw_store_check_allocation(lw_store *store, bool is_allocated) {
    if (!is_allocated && store->status == LW_OK)
        store->status = lw_fail_out_of_memory(&store->error);
}
