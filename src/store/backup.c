#include "store/backup.h"

#include "base/memory.h"
#include "platform/file_access.h"
#include "store/sql.h"

static int check_cancellation(void *context) {
    return lw_report_progress(context, "copying", 0, "", NULL) != LW_OK;
}

/* `output_path` must be an empty file. */
static lw_status write_snapshot(const char *path, const char *output_path,
                                const lw_context *context, lw_error *error) {
    enum { INSTRUCTIONS_BETWEEN_CHECKS = 1000 };
    LW_AUTO(lw_store_close) lw_store *store = NULL;
    LW_TRY(lw_store_open(path, LW_STORE_READ, &store, error));
    sqlite3_progress_handler(store->connection, INSTRUCTIONS_BETWEEN_CHECKS, check_cancellation,
                             (void *)context);
    /* VACUUM cannot run within a transaction, and query_only also covers its output. */
    lw_sql_execute(store, "PRAGMA query_only = OFF", "");
    lw_sql_execute(store, "VACUUM INTO ?", "t", output_path);
    LW_TRY(lw_report_progress(context, "copying", 1, "", error));
    return store->status == LW_OK
               ? LW_OK
               : lw_fail(error, store->status, "the backup failed: %s", store->error.message);
}

static lw_status validate_output_path(const char *path, const char *output_path, lw_error *error) {
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    LW_AUTO(lw_buffer_free) lw_buffer other_path = {0};
    for (size_t i = 0; i < LW_COUNT(suffixes); i++) {
        lw_buffer_clear(&other_path);
        lw_buffer_append_format(&other_path, "%s%s", path, suffixes[i]);
        if (lw_is_same_file(lw_buffer_get_string(&other_path), output_path))
            return lw_fail(error, LW_BAD_CALL, "the output %s is a file of the store itself",
                           output_path);
    }
    /* SQLite would apply another database's log to the backup. */
    lw_buffer_clear(&other_path);
    lw_buffer_append_format(&other_path, "%s-wal", output_path);
    LW_TRY(lw_buffer_check_allocation(&other_path, error));
    if (lw_is_regular_file(other_path.bytes))
        return lw_fail(error, LW_BAD_CALL, "the output %s is a database in use: %s exists",
                       output_path, other_path.bytes);
    lw_file_info info;
    if (lw_get_file_info(output_path, &info) && info.type != LW_FILE_TYPE_REGULAR)
        return lw_fail(error, LW_BAD_CALL, "the output %s is not a regular file", output_path);
    return LW_OK;
}

lw_status lw_store_write_backup(const char *path, const char *output_path,
                                const lw_context *context, lw_error *error) {
    lw_file_info info;
    if (!lw_get_file_info(path, &info))
        return lw_fail_system_call(error, "read", path);
    LW_TRY(validate_output_path(path, output_path, error));
    /* With a directory prefix, SQLite cannot interpret the name as a URI. */
    LW_AUTO(lw_buffer_free) lw_buffer temporary_path = {0};
    lw_buffer_append_format(&temporary_path, "%s%s.XXXXXX.tmp", *output_path == '/' ? "" : "./",
                            output_path);
    LW_TRY(lw_buffer_check_allocation(&temporary_path, error));
    if (!lw_create_temporary_file(temporary_path.bytes, path))
        return lw_fail_system_call(error, "write", output_path);
    lw_status status = write_snapshot(path, temporary_path.bytes, context, error);
    /* VACUUM INTO does not sync its output. */
    if (status == LW_OK && !lw_rename_file_durably(temporary_path.bytes, output_path))
        status = lw_fail_system_call(error, "write", output_path);
    if (status != LW_OK)
        lw_delete_file(temporary_path.bytes);
    return status;
}
