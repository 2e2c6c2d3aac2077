#include "station/core/ingestion.h"

#include "base/file.h"
#include "data/classes.h"
#include "platform/clock.h"
#include "readers/common.h"
#include "readers/file_reader.h"
#include "station/core/commit.h"
#include "station/core/message_content.h"
#include "station/core/prediction.h"
#include "station/core/station_state.h"
#include "station/core/verdicts.h"

#include <string.h>

/* Copies `name` to `buffer` as text that JSON can hold. Returns `buffer`, or NULL if `name` is NULL
 * or empty. */
static const char *sanitize_name(const char *name, char buffer[LW_NAME_SIZE]) {
    lw_format_string(buffer, LW_NAME_SIZE, "%s", name ? name : "");
    bool is_utf8 = lw_is_utf8(buffer, strlen(buffer));
    for (char *byte = buffer; !is_utf8 && *byte; byte++)
        *byte = (char)(*byte & 0x80 ? '?' : *byte);
    return *buffer ? buffer : NULL;
}

static lw_status read_recipe_field(const lw_ingestion_request *request, const char *field,
                                   char recipe[LW_NAME_SIZE], lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_AUTO(lw_string_set_free) lw_string_set recipes = {0};
    const lw_column *column;
    lw_read_request read_request = {.config = request->read_config,
                                    .thread_count = 1,
                                    .expected_columns = {field},
                                    .extra_string_column = field};
    LW_TRY(lw_read_file(request->name, &read_request, &table, NULL, error));
    LW_TRY(lw_table_require_column(&table, field, &column, error));
    LW_OWNED size_t *indices = lw_alloc_zeroed(column->strings.count, sizeof *indices);
    LW_TRY(indices ? lw_assign_classes(&table, column, &recipes, indices, error)
                   : lw_fail_out_of_memory(error));
    if (recipes.count != 1)
        return lw_fail(error, LW_BAD_DATA, "the --recipe-field '%s' names %zu recipes; expected 1",
                       field, recipes.count);
    sanitize_name(lw_string_set_get(&recipes, 0), recipe);
    return LW_OK;
}

/* Sets the recipe and the deployment of the request's batch. */
static lw_status route_message(const lw_ingestion_request *request, lw_error *error) {
    lw_station *station = request->station;
    lw_record_batch *batch = request->batch;
    const char *field = station->config.recipe_field;
    lw_deployment *addressed = lw_find_deployment(station, batch->recipe);
    if (field)
        LW_TRY(read_recipe_field(request, field, batch->recipe, error));
    batch->deployment = !*batch->recipe && station->deployment_count == 1
                            ? station->deployments
                            : lw_find_deployment(station, batch->recipe);
    if (addressed && batch->deployment != addressed) {
        batch->deployment = NULL;
        return lw_fail(error, LW_BAD_DATA,
                       "the message was sent for '%s', but its field '%s' is '%s'", addressed->name,
                       field, batch->recipe);
    }
    if (batch->deployment)
        sanitize_name(batch->deployment->name, batch->recipe);
    batch->has_unknown_recipe = !batch->deployment && station->deployment_count;
    return LW_OK;
}

/* Replaces the batch's records with one that holds the message's bytes and `reason`. */
static lw_status create_raw_record(const lw_ingestion_request *request, const char *reason,
                                   lw_error *error) {
    const lw_message *message = &request->message;
    lw_record_batch *batch = request->batch;
    lw_record_batch_clear_records(batch);
    lw_record *record = batch->records = lw_alloc_zeroed(1, sizeof *record);
    batch->record_count = record != NULL;
    const char *id = message->id ? message->id : request->name;
    if (!record ||
        !(record->id = lw_copy_prefix(id, message->id ? strlen(id) : lw_get_stem_length(id))))
        return lw_fail_out_of_memory(error);
    record->has_stable_id = (message->id || message->file_name) && !message->is_too_large;
    lw_buffer_append_bytes(&record->content, message->content.bytes,
                           message->is_too_large ? 0 : message->content.length);
    lw_record_mark_unpredicted(record, "unsure", reason);
    return lw_buffer_check_allocation(&record->content, error);
}

/* A message for a recipe with no model is parsed too, so that one can be trained on it later. */
static lw_status collect_message(const lw_ingestion_request *request, lw_error *error) {
    lw_record_batch *batch = request->batch;
    lw_status status = lw_collect_records(request, error);
    if (!batch->has_unknown_recipe || status == LW_NO_MEMORY)
        return status;
    lw_error reason = {"the message names no recipe"};
    if (*batch->recipe)
        lw_error_set_message(&reason, "there is no model for the recipe '%s'", batch->recipe);
    if (status != LW_OK)
        return lw_fail(error, status, "%s", reason.message);
    for (size_t i = 0; i < batch->record_count; i++)
        lw_record_mark_unpredicted(&batch->records[i], "unsure", reason.message);
    return LW_OK;
}

static lw_status predict_message(const lw_ingestion_request *request, lw_error *error) {
    lw_record_batch *batch = request->batch;
    LW_AUTO(lw_release_version)
    lw_model_version *version = lw_acquire_version(request->station, batch->deployment);
    batch->model_version = version->number;
    if (version->model->inference.schema.kind != LW_INPUT_SERIES)
        return lw_predict_records(request, version, error);
    /* A forecast commits under the mutex, so that the next one reads a complete history. */
    lw_mutex_lock(&batch->deployment->order_mutex);
    lw_status status = lw_predict_records(request, version, error);
    if (status == LW_OK)
        status = lw_commit_batches(request->station, batch, 1, error);
    lw_mutex_unlock(&batch->deployment->order_mutex);
    return status;
}

static lw_status process_request(lw_ingestion_request request, lw_error *error) {
    if (request.message.is_too_large)
        return lw_fail(error, LW_BAD_DATA,
                       "%s exceeds the limit of %zu MiB per message, so its content is not stored",
                       request.name, LW_MAX_MESSAGE_BYTES >> 20);
    LW_AUTO(lw_message_content_free) lw_message_content content = {0};
    LW_TRY(lw_message_content_init(&content, &request.station->read_config, request.name,
                                   &request.message.content, error));
    request.read_config = &content.read_config;
    LW_TRY(route_message(&request, error));
    return request.batch->deployment ? predict_message(&request, error)
                                     : collect_message(&request, error);
}

lw_status lw_ingest_message(lw_station *station, lw_message message, lw_record_batch *batch,
                            lw_error *error) {
    char id[LW_NAME_SIZE];
    char file_name[LW_NAME_SIZE];
    size_t id_length = message.id ? strlen(message.id) : 0;
    if (message.id && (id_length >= sizeof id || !lw_is_utf8(message.id, id_length)))
        return lw_fail(error, LW_BAD_CALL,
                       "an id must be UTF-8 text of at most %zu bytes; got %zu bytes",
                       sizeof id - 1, id_length);
    sanitize_name(message.recipe, batch->recipe);
    message.id = sanitize_name(message.id, id);
    message.file_name = sanitize_name(message.file_name, file_name);
    batch->source = message.source;
    batch->output = message.output;
    batch->arrival_time = lw_get_monotonic_seconds() - message.queued_seconds;
    lw_ingestion_request request = {.station = station,
                                    .message = message,
                                    .name = message.file_name ? message.file_name : "message",
                                    .batch = batch};
    lw_error reason;
    lw_semaphore_acquire(&station->prediction_slots);
    lw_status status = process_request(request, &reason);
    lw_semaphore_release(&station->prediction_slots);
    if ((status == LW_BAD_DATA || status == LW_BAD_CALL) && !batch->is_commit_finished)
        return create_raw_record(&request, reason.message, error);
    return status == LW_OK ? LW_OK : lw_fail(error, status, "%s", reason.message);
}
