#include "store/recipes.h"

#include "store/sql.h"

static int64_t find_last_attempt(lw_store *store, const char *recipe, const char *id) {
    return lw_sql_execute(store,
                          "SELECT max(record) FROM records WHERE recipe = ? AND id = ? AND attempt",
                          "tt", recipe, id);
}

int64_t lw_store_find_part(lw_store *store, const char *recipe, const char *id) {
    int64_t record = find_last_attempt(store, recipe, id);
    return record ? record : find_last_attempt(store, "", id);
}

void lw_store_adopt_part(lw_store *store, const char *recipe, int64_t record) {
    lw_sql_execute(store,
                   "UPDATE records SET recipe = ? WHERE recipe = '' AND id = (SELECT id "
                   "FROM records WHERE record = ? AND recipe = '')",
                   "ti", recipe, record);
}

size_t lw_store_adopt_records(lw_store *store, const char *recipe, bool includes_unreadable) {
    lw_sql_execute(store,
                   "UPDATE records SET recipe = ?1 WHERE recipe = '' AND (usable OR ?2) "
                   "AND NOT EXISTS (SELECT 1 FROM models WHERE recipe != ?1)",
                   "ti", recipe, (int64_t)includes_unreadable);
    return (size_t)sqlite3_changes(store->connection);
}
