#include "store/identity.h"

#include "platform/file_access.h"
#include "store/sql.h"

#include <xxhash.h>

typedef struct {
    char machine[24]; /* empty if the system has no machine id, as in most containers */
    const char *path;
    char file[64];
} store_location;

static lw_status get_location(const lw_store *store, store_location *location, lw_error *error) {
    enum { HASH_SEED = 0x6c696e65 };
    *location = (store_location){.path = sqlite3_db_filename(store->connection, "main")};
    /* The machine id is confidential, so the store keeps only a shorter hash of it. */
    char machine_id[LW_MACHINE_ID_LENGTH];
    if (lw_read_machine_id(machine_id))
        lw_format_string(
            location->machine, sizeof location->machine, "%016llx",
            (unsigned long long)XXH3_64bits_withSeed(machine_id, sizeof machine_id, HASH_SEED));
    uint64_t file_id;
    int64_t creation_seconds;
    if (!lw_get_file_identity(location->path, &file_id, &creation_seconds))
        return lw_fail_system_call(error, "read", store->path);
    lw_format_string(location->file, sizeof location->file, "%llu@%lld",
                     (unsigned long long)file_id, (long long)creation_seconds);
    return LW_OK;
}

static void read_id(lw_store *store, char *id, size_t size) {
    sqlite3_stmt *row = lw_sql_prepare(store, "SELECT name FROM station", "");
    const char *name = lw_sql_fetch_row(store, row) ? lw_sql_get_string(row, 0) : NULL;
    lw_format_string(id, size, "%s", name ? name : "");
}

lw_status lw_store_load_identity(lw_store *store, lw_station_identity *identity, lw_error *error) {
    store_location location;
    LW_TRY(get_location(store, &location, error));
    *identity = (lw_station_identity){0};
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    /* NULL, and so no copy, for a new or newly migrated store. */
    bool is_copy = lw_sql_execute(store,
                                  "SELECT NOT (machine = ?1 AND (file = ?3 OR (path = ?2 "
                                  "AND ?1 != ''))) FROM station",
                                  "ttt", location.machine, location.path, location.file);
    if (is_copy) {
        read_id(store, identity->original_id, sizeof identity->original_id);
        lw_sql_execute(store, "UPDATE station SET name = lower(hex(randomblob(7)))", "");
    }
    lw_sql_execute(store,
                   "UPDATE station SET machine = ?1, path = ?2, file = ?3 WHERE "
                   "(machine, path, file) IS NOT (?1, ?2, ?3)",
                   "ttt", location.machine, location.path, location.file);
    read_id(store, identity->id, sizeof identity->id);
    return lw_store_end_transaction(store, error);
}
