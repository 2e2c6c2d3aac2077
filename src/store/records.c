#include "store/records.h"

#include "base/memory.h"
#include "platform/clock.h"
#include "store/sql.h"

#include <string.h>

static int64_t get_next_attempt(lw_store *store, const char *recipe, const char *id) {
    return 1 + lw_sql_execute(store,
                              "SELECT attempt FROM records WHERE recipe = ? AND id = ? AND attempt "
                              "ORDER BY record DESC LIMIT 1",
                              "tt", recipe, id);
}

int64_t lw_store_insert_record(lw_store *store, const lw_record_row *row) {
    int64_t attempt = row->counts_attempts ? get_next_attempt(store, row->recipe, row->id) : 0;
    lw_sql_execute(
        store,
        "INSERT INTO records (time, recipe, id, attempt, hash, source, usable, held, sampled, "
        "model, doubt, strange, levels, answer) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, (random() & 0xffffff) < ? * 0x1000000, ?, ?, ?, ?, ?)",
        "fttnntiifnfibt", row->time, row->recipe, row->id, attempt, row->hash, row->source,
        (int64_t)row->is_usable, (int64_t)row->is_in_test_set, row->sample_probability,
        row->model_version, row->uncertainty, (int64_t)row->is_novel, &row->channel_means,
        row->predictions);
    int64_t number = sqlite3_last_insert_rowid(store->connection);
    lw_sql_execute(store, "INSERT INTO contents VALUES (?, ?, coalesce(?, x''))", "iib", number,
                   (int64_t)row->is_table, &row->content);
    return number;
}

bool lw_store_find_original_record(lw_store *store, int64_t hash, const char *recipe,
                                   const char *id, lw_original_record *original) {
    sqlite3_stmt *row = lw_sql_prepare(store,
                                       "SELECT record, time, model, label IS NOT NULL, answer "
                                       "FROM records INDEXED BY repeats "
                                       "WHERE hash = ? AND recipe = ? AND id = ?",
                                       "ntt", hash, recipe, id);
    if (!lw_sql_fetch_row(store, row))
        return false;
    *original = (lw_original_record){.number = sqlite3_column_int64(row, 0),
                                     .time = sqlite3_column_double(row, 1),
                                     .model_version = sqlite3_column_int64(row, 2),
                                     .has_label = sqlite3_column_int(row, 3),
                                     .predictions = lw_sql_get_string(row, 4)};
    return true;
}

void lw_store_update_prediction(lw_store *store, int64_t number, const lw_record_row *row) {
    lw_sql_execute(store,
                   "UPDATE records SET model = ?, doubt = ?, usable = ?, answer = ? "
                   "WHERE record = ?",
                   "ifiti", row->model_version, row->uncertainty, (int64_t)row->is_usable,
                   row->predictions, number);
}

void lw_store_set_label(lw_store *store, int64_t number, const char *label, const char *source) {
    lw_sql_execute(store, "UPDATE records SET label = ? WHERE record = ?", "ti", label, number);
    lw_sql_execute(store, "INSERT INTO labels VALUES (?, ?, ?, ?)", "iftt", number,
                   lw_get_unix_seconds(), label, source);
}

const char *lw_store_get_record_recipe(lw_store *store, int64_t number) {
    sqlite3_stmt *row =
        lw_sql_prepare(store, "SELECT recipe FROM records WHERE record = ?", "i", number);
    return lw_sql_fetch_row(store, row) ? lw_sql_get_string(row, 0) : NULL;
}

bool lw_store_read_content(lw_store *store, int64_t number, lw_buffer *content, bool *is_table) {
    sqlite3_stmt *row = lw_sql_prepare(
        store, "SELECT is_table, content FROM contents WHERE record = ?", "i", number);
    if (!lw_sql_fetch_row(store, row))
        return false;
    *is_table = sqlite3_column_int(row, 0);
    lw_buffer blob = lw_sql_get_blob(row, 1);
    lw_buffer_append_bytes(content, blob.bytes, blob.length);
    return true;
}

#define SELECT_HISTORY                                                                             \
    "SELECT record, content FROM records JOIN contents USING (record) WHERE recipe = ? "           \
    "AND id = ? AND record >= ? AND record < ? AND usable AND (source = 'given') = ? "

void lw_store_visit_history(lw_store *store, const lw_history_query *query,
                            lw_content_callback callback, void *user_data) {
    sqlite3_stmt *row =
        lw_sql_prepare(store,
                       query->is_newest_first ? SELECT_HISTORY "ORDER BY record DESC LIMIT 100000"
                                              : SELECT_HISTORY "ORDER BY record",
                       "ttiii", query->recipe, query->id, query->first_record, query->end_record,
                       (int64_t)query->is_training_data);
    while (lw_sql_fetch_row(store, row) &&
           callback(user_data, sqlite3_column_int64(row, 0), lw_sql_get_blob(row, 1)))
        continue;
}

#define FROM_DRIFT_SAMPLES "FROM records WHERE model = ? AND levels IS NOT NULL "

size_t lw_store_count_drift_samples(lw_store *store, int64_t model_version, size_t max_count) {
    return (size_t)lw_sql_execute(store,
                                  "SELECT count(*) FROM (SELECT 1 " FROM_DRIFT_SAMPLES "LIMIT ?)",
                                  "ii", model_version, (int64_t)max_count);
}

static size_t read_drift_samples(lw_store *store, sqlite3_stmt *row, lw_drift_sample *samples) {
    size_t sample_count = 0;
    while (lw_sql_fetch_row(store, row)) {
        lw_drift_sample *sample = &samples[sample_count++];
        lw_buffer means = lw_sql_get_blob(row, 1);
        sample->number = sqlite3_column_int64(row, 0);
        sample->is_novel = sqlite3_column_int(row, 2);
        memcpy(sample->channel_means, means.bytes,
               lw_min(means.length, sizeof sample->channel_means));
    }
    return sample_count;
}

size_t lw_store_read_newest_drift_samples(lw_store *store, int64_t model_version, size_t max_count,
                                          lw_drift_sample *samples) {
    sqlite3_stmt *row = lw_sql_prepare(
        store, "SELECT record, levels, strange " FROM_DRIFT_SAMPLES "ORDER BY record DESC LIMIT ?",
        "ii", model_version, (int64_t)max_count);
    return read_drift_samples(store, row, samples);
}

size_t lw_store_read_oldest_drift_samples(lw_store *store, int64_t model_version,
                                          int64_t end_record, size_t max_count,
                                          lw_drift_sample *samples) {
    sqlite3_stmt *row = lw_sql_prepare(store,
                                       "SELECT record, levels, strange " FROM_DRIFT_SAMPLES
                                       "AND record < ? ORDER BY record LIMIT ?",
                                       "iii", model_version, end_record, (int64_t)max_count);
    return read_drift_samples(store, row, samples);
}
