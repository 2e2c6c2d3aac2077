#include "store/queues.h"

#include "base/memory.h"
#include "platform/clock.h"
#include "store/sql.h"

#include <stdlib.h>
#include <string.h>

/* A batch ends with the row that takes it past this size. */
enum { MAX_BATCH_BYTES = 4 << 20 };

bool lw_inbox_batch_append(lw_inbox_batch *batch, const lw_inbox_message *message) {
    if (!lw_reserve_capacity(&batch->messages, &batch->capacity, batch->message_count + 1,
                             sizeof *message))
        return false;
    lw_inbox_message *copy = &batch->messages[batch->message_count++];
    *copy = (lw_inbox_message){.number = message->number,
                               .time = message->time,
                               .is_retained = message->is_retained,
                               .is_too_large = message->is_too_large};
    lw_buffer_append_bytes(&copy->content, lw_buffer_get_string(&message->content),
                           message->content.length);
    return lw_set_string(&copy->source, message->source) &&
           lw_set_string(&copy->output, message->output) &&
           lw_set_string(&copy->recipe, message->recipe) && copy->source && copy->output &&
           copy->recipe && !copy->content.failed;
}

void lw_inbox_batch_free(lw_inbox_batch *batch) {
    for (size_t i = 0; i < batch->message_count; i++) {
        free(batch->messages[i].source);
        free(batch->messages[i].output);
        free(batch->messages[i].recipe);
        lw_buffer_free(&batch->messages[i].content);
    }
    free(batch->messages);
    *batch = (lw_inbox_batch){0};
}

void lw_delivery_batch_free(lw_delivery_batch *batch) {
    for (size_t i = 0; i < batch->delivery_count; i++) {
        free(batch->deliveries[i].recipe);
        free(batch->deliveries[i].verdicts);
    }
    free(batch->deliveries);
    *batch = (lw_delivery_batch){0};
}

void lw_store_append_inbox(lw_store *store, const lw_inbox_batch *batch) {
    for (size_t i = 0; i < batch->message_count; i++) {
        const lw_inbox_message *message = &batch->messages[i];
        lw_sql_execute(store,
                       "INSERT INTO inbox (time, source, output, recipe, retained, too_large, "
                       "content) VALUES (?, ?, ?, ?, ?, ?, coalesce(?, x''))",
                       "ftttiib", message->time, message->source, message->output, message->recipe,
                       (int64_t)message->is_retained, (int64_t)message->is_too_large,
                       &message->content);
    }
}

void lw_store_read_inbox(lw_store *store, size_t max_count, lw_inbox_batch *batch) {
    sqlite3_stmt *row =
        lw_sql_prepare(store,
                       "SELECT message, time, source, output, recipe, retained, too_large, "
                       "content FROM inbox ORDER BY message LIMIT ?",
                       "i", (int64_t)max_count);
    for (size_t byte_count = 0; byte_count < MAX_BATCH_BYTES && lw_sql_fetch_row(store, row);) {
        lw_inbox_message message = {.number = sqlite3_column_int64(row, 0),
                                    .time = sqlite3_column_double(row, 1),
                                    .source = (char *)lw_sql_get_string(row, 2),
                                    .output = (char *)lw_sql_get_string(row, 3),
                                    .recipe = (char *)lw_sql_get_string(row, 4),
                                    .is_retained = sqlite3_column_int(row, 5),
                                    .is_too_large = sqlite3_column_int(row, 6),
                                    .content = lw_sql_get_blob(row, 7)};
        lw_store_check_allocation(store, lw_inbox_batch_append(batch, &message));
        byte_count += message.content.length;
    }
}

void lw_store_delete_inbox_message(lw_store *store, int64_t number) {
    lw_sql_execute(store, "DELETE FROM inbox WHERE message = ?", "i", number);
}

size_t lw_store_count_inbox(lw_store *store) {
    /* Messages are deleted oldest first, or nearly so; count(*) would read a page for each. */
    return (size_t)lw_sql_execute(store,
                                  "SELECT (SELECT max(message) FROM inbox) - "
                                  "(SELECT min(message) FROM inbox) + 1",
                                  "");
}

int64_t lw_store_append_outbox(lw_store *store, const char *output, const char *recipe,
                               const char *verdicts) {
    lw_sql_execute(store, "INSERT INTO outbox (time, output, recipe, verdicts) VALUES (?, ?, ?, ?)",
                   "fttt", lw_get_unix_seconds(), output, recipe, verdicts);
    return sqlite3_last_insert_rowid(store->connection);
}

static bool append_delivery(lw_delivery_batch *batch, sqlite3_stmt *row) {
    if (!lw_reserve_capacity(&batch->deliveries, &batch->capacity, batch->delivery_count + 1,
                             sizeof(lw_delivery)))
        return false;
    lw_delivery *delivery = &batch->deliveries[batch->delivery_count++];
    *delivery = (lw_delivery){.number = sqlite3_column_int64(row, 0)};
    return lw_set_string(&delivery->recipe, lw_sql_get_string(row, 1)) &&
           lw_set_string(&delivery->verdicts, lw_sql_get_string(row, 2)) && delivery->recipe &&
           delivery->verdicts;
}

void lw_store_read_outbox(lw_store *store, const char *output, int64_t after, size_t max_count,
                          lw_delivery_batch *batch) {
    sqlite3_stmt *row =
        lw_sql_prepare(store,
                       "SELECT delivery, recipe, verdicts FROM outbox WHERE output = ? AND "
                       "delivery > ? ORDER BY delivery LIMIT ?",
                       "tii", output, after, (int64_t)max_count);
    for (size_t byte_count = 0; byte_count < MAX_BATCH_BYTES && lw_sql_fetch_row(store, row);) {
        lw_store_check_allocation(store, append_delivery(batch, row));
        byte_count += (size_t)sqlite3_column_bytes(row, 2);
    }
}

void lw_store_clear_outbox(lw_store *store, const char *output, int64_t last) {
    lw_sql_execute(store, "DELETE FROM outbox WHERE output = ? AND delivery <= ?", "ti", output,
                   last);
}

size_t lw_store_count_outbox(lw_store *store) {
    return (size_t)lw_sql_execute(store, "SELECT count(*) FROM outbox", "");
}
