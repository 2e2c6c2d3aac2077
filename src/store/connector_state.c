#include "store/connector_state.h"

#include "store/sql.h"

lw_file_outcome lw_store_get_file_outcome(lw_store *store, const char *path, const char *state) {
    sqlite3_stmt *row = lw_sql_prepare(
        store, "SELECT skipped FROM files WHERE path = ? AND state = ?", "tt", path, state);
    if (!lw_sql_fetch_row(store, row))
        return LW_FILE_PENDING;
    return sqlite3_column_int(row, 0) ? LW_FILE_SKIPPED : LW_FILE_INGESTED;
}

void lw_store_set_file_outcome(lw_store *store, const char *path, const char *state,
                               lw_file_outcome outcome) {
    lw_sql_execute(store, "REPLACE INTO files (path, state, skipped) VALUES (?, ?, ?)", "tti", path,
                   state, (int64_t)(outcome == LW_FILE_SKIPPED));
}

void lw_store_record_subscription(lw_store *store, const char *filter,
                                  lw_string_set *previous_filters) {
    lw_sql_execute(store, "INSERT OR IGNORE INTO subscriptions VALUES (?)", "t", filter);
    sqlite3_stmt *row =
        lw_sql_prepare(store, "SELECT filter FROM subscriptions WHERE filter != ?", "t", filter);
    while (lw_sql_fetch_row(store, row)) {
        const char *previous = lw_sql_get_string(row, 0);
        lw_store_check_allocation(
            store, previous && lw_string_set_add(previous_filters, previous) != LW_NONE);
    }
}
