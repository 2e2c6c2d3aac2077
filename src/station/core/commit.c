#include "station/core/commit.h"

#include "platform/clock.h"
#include "station/core/station_state.h"
#include "station/core/verdicts.h"
#include "store/connector_state.h"
#include "store/records.h"

#include <string.h>
#include <xxhash.h>

/* Returns 0 for a record that can have no duplicate. Any message from a broker can arrive again as
 * a retained one, so it needs a hash even with no stable id. */
static int64_t compute_record_hash(const lw_record_batch *batch, const lw_record *record) {
    if (!record->has_stable_id && !batch->inbox_number)
        return 0;
    return 1 | (int64_t)XXH3_64bits_withSeed(record->content.bytes, record->content.length,
                                             XXH3_64bits(record->id, strlen(record->id)));
}

static lw_record_row build_record_row(const lw_station *station, const lw_record_batch *batch,
                                      const lw_record *record, const char *predictions) {
    bool is_live = strcmp(batch->source, LW_TRAINING_DATA_SOURCE) != 0;
    return (lw_record_row){.time = lw_get_unix_seconds(),
                           .recipe = batch->recipe,
                           .id = record->id,
                           .counts_attempts = record->has_stable_id,
                           .hash = compute_record_hash(batch, record),
                           .source = batch->source,
                           .is_usable = record->is_usable,
                           .is_in_test_set = is_live && record->is_in_test_set,
                           .sample_probability =
                               is_live && record->is_usable ? station->config.sample_fraction : 0,
                           .model_version = batch->model_version,
                           .uncertainty = record->uncertainty,
                           .is_novel = record->is_novel,
                           .channel_means = is_live ? record->channel_means : (lw_buffer){0},
                           .predictions = predictions,
                           .is_table = record->is_table,
                           .content = record->content};
}

static void write_record(lw_station *station, const lw_record_batch *batch, lw_record *record) {
    lw_store *store = station->writer;
    LW_AUTO(lw_buffer_free) lw_buffer predictions = {0};
    lw_format_predictions(record, 1, &predictions);
    lw_store_check_allocation(store, !predictions.failed);
    lw_record_row row = build_record_row(station, batch, record, predictions.bytes);
    lw_original_record original = {0};
    bool is_duplicate = lw_store_find_original_record(
        store, record->has_stable_id || batch->is_retained ? row.hash : 0, batch->recipe,
        record->id, &original);
    record->model_version = original.model_version ? original.model_version : batch->model_version;
    record->time = is_duplicate ? original.time : row.time;
    record->number = is_duplicate ? original.number : lw_store_insert_record(store, &row);
    if (is_duplicate && record->model_version == original.model_version)
        lw_record_mark_duplicate(record, original.predictions);
    else if (is_duplicate) /* the original was collected without a model */
        lw_store_update_prediction(store, record->number, &row);
    if (record->label && !original.has_label)
        lw_store_set_label(store, record->number, record->label, "sent");
}

static void enqueue_verdicts(lw_store *store, lw_record_batch *batch) {
    LW_AUTO(lw_buffer_free) lw_buffer lines = {0};
    bool has_new_record = false;
    for (size_t i = 0; i < batch->record_count; i++) {
        lw_format_verdicts(&batch->records[i], &lines);
        has_new_record |= batch->records[i].outcome != LW_OUTCOME_DUPLICATE;
    }
    lw_store_check_allocation(store, !lines.failed);
    if (lines.length && (has_new_record || !batch->is_retained))
        batch->delivery_number =
            lw_store_append_outbox(store, batch->output, batch->recipe, lines.bytes);
}

static void write_batch(lw_station *station, lw_record_batch *batch) {
    lw_store *store = station->writer;
    for (size_t i = 0; i < batch->record_count; i++)
        write_record(station, batch, &batch->records[i]);
    if (batch->output)
        enqueue_verdicts(store, batch);
    if (batch->inbox_number)
        lw_store_delete_inbox_message(store, batch->inbox_number);
    if (batch->file_path)
        lw_store_set_file_outcome(store, batch->file_path, batch->file_state,
                                  batch->record_count ? LW_FILE_INGESTED : LW_FILE_SKIPPED);
}

static void update_counters(lw_station *station, const lw_record_batch *batch) {
    for (size_t i = 0; i < batch->record_count; i++)
        lw_count_outcome(station, batch->deployment, batch->records[i].outcome);
    lw_record_latency(station, lw_get_monotonic_seconds() - batch->arrival_time);
}

/* Stores the list that starts at `first_batch` in one transaction. */
static lw_status commit_group(lw_station *station, lw_record_batch *first_batch) {
    lw_error error;
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    for (lw_record_batch *batch = first_batch; batch; batch = batch->next)
        write_batch(station, batch);
    lw_status status = lw_store_end_transaction(station->writer, &error);
    lw_set_health_fault(station, &lw_store_component, status == LW_OK ? NULL : error.message);
    for (const lw_record_batch *batch = first_batch; batch && status == LW_OK;
         batch = batch->next) {
        if (batch->record_count)
            update_counters(station, batch);
        if (batch->delivery_number)
            lw_notify_output(station, batch->output, batch->delivery_number);
    }
    return status;
}

/* Requires the station's mutex. Returns the last batch that it appends, or NULL. */
static const lw_record_batch *append_pending_batches(lw_station *station, lw_record_batch *batches,
                                                     size_t batch_count) {
    lw_record_batch **tail = &station->pending_batches;
    const lw_record_batch *last_batch = NULL;
    while (*tail)
        tail = &(*tail)->next;
    for (lw_record_batch *batch = batches; batch < batches + batch_count; batch++) {
        if (batch->is_commit_finished)
            continue;
        last_batch = *tail = batch;
        tail = &batch->next;
    }
    return last_batch;
}

lw_status lw_commit_batches(lw_station *station, lw_record_batch *batches, size_t batch_count,
                            lw_error *error) {
    lw_mutex_lock(&station->mutex);
    const lw_record_batch *last_batch = append_pending_batches(station, batches, batch_count);
    while (last_batch && !last_batch->is_commit_finished) {
        if (station->is_committing) {
            lw_condition_wait(&station->commit_finished, &station->mutex);
            continue;
        }
        lw_record_batch *group = lw_move_pointer(&station->pending_batches);
        station->is_committing = true;
        lw_mutex_unlock(&station->mutex);
        lw_status status = commit_group(station, group);
        lw_mutex_lock(&station->mutex);
        for (; group; group = group->next) {
            group->commit_status = status;
            group->is_commit_finished = true;
        }
        station->is_committing = false;
        lw_condition_broadcast(&station->commit_finished);
    }
    lw_status status = LW_OK;
    for (size_t i = 0; i < batch_count && status == LW_OK; i++)
        status = batches[i].commit_status;
    lw_mutex_unlock(&station->mutex);
    if (status == LW_OK)
        return LW_OK;
    lw_error fault;
    lw_get_health_fault(station, &lw_store_component, &fault);
    return lw_fail(error, status, "the message was not stored, so it has no verdict: %s",
                   fault.message);
}

lw_status lw_commit_and_free_batches(lw_station *station, lw_record_batch *batches,
                                     size_t batch_count, lw_error *error) {
    lw_status status = lw_commit_batches(station, batches, batch_count, error);
    for (size_t i = 0; i < batch_count; i++)
        lw_record_batch_free(&batches[i]);
    return status;
}
