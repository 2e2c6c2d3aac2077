#include "store/models.h"

#include "platform/clock.h"
#include "store/sql.h"

#include <xxhash.h>

static int64_t hash_model_file(const lw_buffer *file) {
    return (int64_t)XXH3_64bits(file->bytes, file->length);
}

int64_t lw_store_insert_model(lw_store *store, const char *recipe, const lw_buffer *file,
                              const char *origin, const char *comparison) {
    return lw_sql_execute(store,
                          "INSERT INTO models (time, recipe, hash, origin, comparison, file) "
                          "VALUES (?, ?, ?, ?, ?, ?) RETURNING model",
                          "ftittb", lw_get_unix_seconds(), recipe, hash_model_file(file), origin,
                          comparison, file);
}

int64_t lw_store_find_model(lw_store *store, const char *recipe, const lw_buffer *file) {
    return lw_sql_execute(store, "SELECT model FROM models WHERE recipe = ? AND hash = ?", "ti",
                          recipe, hash_model_file(file));
}

void lw_store_read_model(lw_store *store, const char *recipe, int64_t version, lw_buffer *file) {
    sqlite3_stmt *row = lw_sql_prepare(
        store, "SELECT file FROM models WHERE recipe = ? AND model = ?", "ti", recipe, version);
    if (!lw_sql_fetch_row(store, row))
        return;
    lw_buffer blob = lw_sql_get_blob(row, 0);
    lw_buffer_append_bytes(file, blob.bytes, blob.length);
}

void lw_store_activate_version(lw_store *store, const char *recipe, int64_t version,
                               lw_activation_cause cause) {
    static const char *const actions[] = {[LW_VERSION_LOADED] = "loaded",
                                          [LW_VERSION_PROMOTED] = "promoted",
                                          [LW_VERSION_ROLLED_BACK] = "rolled back"};
    lw_sql_execute(store, "INSERT INTO changes (time, recipe, model, action) VALUES (?, ?, ?, ?)",
                   "ftit", lw_get_unix_seconds(), recipe, version, actions[cause]);
}

int64_t lw_store_get_active_version(lw_store *store, const char *recipe) {
    return lw_sql_execute(store,
                          "SELECT model FROM changes WHERE recipe = ? ORDER BY change DESC LIMIT 1",
                          "t", recipe);
}

int64_t lw_store_get_last_loaded_version(lw_store *store, const char *recipe) {
    return lw_sql_execute(store,
                          "SELECT model FROM changes WHERE recipe = ? AND action = 'loaded' "
                          "ORDER BY change DESC LIMIT 1",
                          "t", recipe);
}

int64_t lw_store_find_last_record_before(lw_store *store, int64_t version) {
    return lw_sql_execute(store,
                          "SELECT record FROM records WHERE time < "
                          "(SELECT time FROM models WHERE model = ?) ORDER BY record DESC LIMIT 1",
                          "i", version);
}
