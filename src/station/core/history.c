#include "station/core/history.h"

#include "base/memory.h"
#include "station/core/readings.h"
#include "store/content.h"
#include "store/records.h"

typedef struct {
    lw_store *store;
    const lw_schema *schema;
    lw_table *table;            /* receives the records */
    lw_string_set reading_keys; /* of the distinct readings that the backward search has found */
    int64_t last_visited_record;
} history_reader;

static void free_history_reader(history_reader *reader) {
    lw_string_set_free(&reader->reading_keys);
}

static bool needs_more_readings(const history_reader *reader) {
    return reader->reading_keys.count < 2 * reader->schema->window;
}

static bool append_record(void *user_data, int64_t number, lw_buffer content) {
    history_reader *reader = user_data;
    lw_error error;
    reader->last_visited_record = number;
    lw_store_check_status(
        reader->store, lw_content_unpack(content, LW_HISTORY_NAME, reader->table, &error), &error);
    return true;
}

static bool count_readings(void *user_data, int64_t number, lw_buffer content) {
    history_reader *reader = user_data;
    size_t first_row = reader->table->row_count;
    append_record(reader, number, content);
    lw_store_check_allocation(
        reader->store,
        lw_add_reading_keys(reader->table, first_row, reader->schema, &reader->reading_keys));
    return needs_more_readings(reader);
}

/* Searches backward from the end of `query` until there are enough readings, and makes `query` the
 * range that it has visited. */
static void narrow_query(history_reader *reader, lw_history_query *query) {
    lw_history_query backward_query = *query;
    backward_query.is_newest_first = true;
    reader->last_visited_record = query->end_record;
    if (needs_more_readings(reader))
        lw_store_visit_history(reader->store, &backward_query, count_readings, reader);
    query->first_record = reader->last_visited_record;
}

lw_status lw_read_history(lw_store *store, const lw_schema *schema, const char *recipe,
                          const char *id, int64_t end_record, lw_table *table, lw_error *error) {
    LW_AUTO(lw_table_free) lw_table search_table = {0};
    if (!lw_table_add_file(table, LW_HISTORY_NAME) ||
        !lw_table_add_file(&search_table, LW_HISTORY_NAME))
        return lw_fail_out_of_memory(error);
    LW_AUTO(free_history_reader)
    history_reader reader = {.store = store, .schema = schema, .table = &search_table};
    lw_history_query live_query = {.recipe = recipe, .id = id, .end_record = end_record};
    lw_history_query training_query = live_query;
    training_query.is_training_data = true;
    lw_store_begin_transaction(store, LW_STORE_READ);
    narrow_query(&reader, &live_query);
    narrow_query(&reader, &training_query);
    reader.table = table;
    lw_store_visit_history(store, &training_query, append_record, &reader);
    lw_store_visit_history(store, &live_query, append_record, &reader);
    return lw_store_end_transaction(store, error);
}
