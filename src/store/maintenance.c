#include "store/maintenance.h"

#include "platform/clock.h"
#include "store/sql.h"

lw_status lw_store_delete_expired(lw_store *store, double cutoff_time, int64_t *cursor,
                                  lw_error *error) {
    enum { BATCH_SIZE = 1000 };
    int64_t last_expired = *cursor;
    size_t expired_count = 0;
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    sqlite3_stmt *row = lw_sql_prepare(
        store, "SELECT record, time FROM records WHERE record > ? ORDER BY record LIMIT ?", "ii",
        *cursor, (int64_t)BATCH_SIZE);
    for (; lw_sql_fetch_row(store, row) && sqlite3_column_double(row, 1) < cutoff_time;
         expired_count++)
        last_expired = sqlite3_column_int64(row, 0);
    sqlite3_reset(row);
    lw_sql_execute(store, "DELETE FROM records WHERE record > ? AND record <= ? AND label IS NULL",
                   "ii", *cursor, last_expired);
    lw_status status = lw_store_end_transaction(store, error);
    *cursor = status == LW_OK && expired_count == BATCH_SIZE ? last_expired : 0;
    return status;
}

void lw_store_checkpoint_if_idle(lw_store *store, double idle_seconds) {
    lw_mutex_lock(&store->mutex);
    if (store->needs_checkpoint &&
        lw_get_monotonic_seconds() - store->last_write_time >= idle_seconds) {
        int frame_count;
        int copied_count;
        /* A passive checkpoint waits for no reader, and may therefore be incomplete. */
        int code = sqlite3_wal_checkpoint_v2(store->connection, NULL, SQLITE_CHECKPOINT_PASSIVE,
                                             &frame_count, &copied_count);
        store->needs_checkpoint = code != SQLITE_OK || copied_count < frame_count;
        store->last_write_time = lw_get_monotonic_seconds();
    }
    lw_mutex_unlock(&store->mutex);
}

lw_status lw_store_probe_write(lw_store *store, lw_error *error) {
    /* Two transactions, since SQLite need not write pages that one both allocates and frees. */
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    lw_sql_execute(store, "UPDATE station SET probe = randomblob(131072)", "");
    LW_TRY(lw_store_end_transaction(store, error));
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    lw_sql_execute(store, "UPDATE station SET probe = NULL", "");
    return lw_store_end_transaction(store, error);
}
