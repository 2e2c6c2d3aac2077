#include "station/core/prediction.h"

#include "data/input_selection.h"
#include "data/table_writer.h"
#include "prediction/result_table.h"
#include "readers/common.h"
#include "readers/dataset.h"
#include "readers/file_reader.h"
#include "readers/type_inference.h"
#include "station/core/history.h"
#include "station/core/labels.h"
#include "station/core/readings.h"
#include "station/core/station_state.h"
#include "station/core/verdicts.h"
#include "store/content.h"
#include "store/extract.h"
#include "store/records.h"

#include <math.h>
#include <string.h>

enum { MAX_RECORDS_PER_MESSAGE = 100000 };

/* Returns the first label among a part's cells of `target`, which may be NULL, or else NULL. The
 * result may point into `buffer`. */
static const char *find_label(const lw_grouping *parts, size_t part, const lw_column *target,
                              bool has_classes, lw_short_string *buffer) {
    for (size_t i = 0; target && i < lw_grouping_get_row_count(parts, part); i++) {
        size_t row = lw_grouping_get_rows(parts, part)[i];
        size_t string_index = lw_cell_get_string_index(target->cells[row]);
        *buffer = lw_format_cell(target, row);
        if (lw_is_label(buffer->text, has_classes))
            return string_index == LW_NONE ? buffer->text
                                           : lw_string_set_get(&target->strings, string_index);
    }
    return NULL;
}

/* The id is the one in the content, or else the message's id or file stem, followed by "/" and the
 * part's implicit id if the message has several parts. Leaves it NULL if out of memory. */
static void assign_record_id(const lw_message *message, const lw_grouping *parts, size_t part,
                             bool is_series, lw_record *record) {
    LW_AUTO(lw_buffer_free) lw_buffer id = {0};
    const char *part_id = lw_grouping_get_id(parts, part, (lw_id_buffer){0});
    bool has_id_column = parts->id && parts->id->source == LW_SOURCE_CELLS;
    bool has_several_parts = parts->example_count > 1;
    const char *message_id = message->id ? message->id : is_series ? NULL : message->file_name;
    if (!has_id_column && message_id)
        lw_buffer_append_format(
            &id, "%.*s%s", (int)(message->id ? strlen(message_id) : lw_get_stem_length(message_id)),
            message_id, has_several_parts ? "/" : "");
    lw_buffer_append_string(&id, has_id_column || !message_id || has_several_parts ? part_id : "");
    record->has_stable_id = is_series || has_id_column || message_id;
    record->id = id.failed ? NULL : lw_move_pointer(&id.bytes);
}

/* Fills the request's batch with one record, without predictions, for each example of `parts`. */
static lw_status create_records(const lw_ingestion_request *request, const lw_grouping *parts,
                                const lw_schema *roles, lw_error *error) {
    const lw_table *table = parts->table;
    lw_record_batch *batch = request->batch;
    bool is_series = roles->kind == LW_INPUT_SERIES;
    const lw_column *target =
        roles->target && !is_series ? lw_table_find_column(table, roles->target) : NULL;
    if (parts->example_count > MAX_RECORDS_PER_MESSAGE)
        return lw_fail(error, LW_BAD_DATA, "%s has %zu examples; the limit is %d per message",
                       request->name, parts->example_count, MAX_RECORDS_PER_MESSAGE);
    batch->records = lw_alloc_zeroed(parts->example_count, sizeof *batch->records);
    if (!batch->records)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < parts->example_count; i++) {
        lw_record *record = &batch->records[batch->record_count++];
        const size_t *rows = lw_grouping_get_rows(parts, i);
        size_t row_count = lw_grouping_get_row_count(parts, i);
        assign_record_id(&request->message, parts, i, is_series, record);
        lw_content_pack(table, rows, row_count, parts->id, target, &record->content);
        lw_short_string label_buffer;
        const char *label = find_label(parts, i, target, roles->has_classes, &label_buffer);
        if (!record->id || record->content.failed || !lw_set_string(&record->label, label))
            return lw_fail_out_of_memory(error);
        lw_short_string group = lw_get_group_name(table, roles, rows, row_count);
        const char *key = *group.text || !record->has_stable_id ? group.text : record->id;
        record->is_in_test_set =
            *key ? lw_is_test_key(key, strlen(key))
                 : lw_is_test_key(record->content.bytes, record->content.length);
        record->is_table = true;
        record->is_usable = true;
    }
    return LW_OK;
}

lw_status lw_collect_records(const lw_ingestion_request *request, lw_error *error) {
    /* With no model, the target's type is unknown, and any label may be a class. */
    LW_AUTO(lw_schema_free) lw_schema roles = {.has_classes = true};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    lw_table *table = &dataset.table;
    LW_TRY(lw_schema_set_roles(&roles, &request->read_config->roles, NULL, error));
    const char *id_name = roles.id ? roles.id : "id";
    lw_read_request read_request = {.config = request->read_config,
                                    .thread_count = 1,
                                    .string_columns = {id_name, roles.target},
                                    .expected_columns = {roles.id, roles.target},
                                    .needs_workpiece = true};
    LW_TRY(lw_read_file(request->name, &read_request, table, NULL, error));
    LW_TRY(lw_infer_column_types(table, &read_request, error));
    const lw_column *id = lw_table_find_column(table, id_name);
    if (!id && table->columns->source == LW_SOURCE_IMPLICIT_ID)
        id = table->columns;
    LW_TRY(lw_grouping_init(&dataset.grouping, table, id, true, error));
    LW_TRY(create_records(request, &dataset.grouping, &roles, error));
    for (size_t i = 0; i < request->batch->record_count; i++)
        lw_record_mark_unpredicted(&request->batch->records[i], NULL,
                                   "stored; there is no model to predict it");
    return LW_OK;
}

/* Sets the members of `record` that the labelling queue and drift detection use. */
static void compute_record_statistics(const lw_model *model, const lw_curve *curve,
                                      const float *output, lw_record *record) {
    const lw_schema *schema = &model->inference.schema;
    size_t output_count = lw_schema_get_output_count(schema);
    record->is_novel = lw_model_get_output_width(model) > output_count && output[output_count] > 1;
    record->uncertainty =
        (record->outcome == LW_OUTCOME_UNSURE) +
        (schema->has_classes ? 1 - (double)output[lw_find_most_probable_class(output_count, output)]
                             : 0);
    if (schema->kind == LW_INPUT_SERIES)
        return;
    for (size_t i = 0; i < lw_min(schema->input_count, LW_MAX_CHANNEL_MEANS); i++) {
        lw_channel_summary summary =
            lw_summarize_channel(lw_curve_get_channel(curve, i), curve->step_count);
        double mean =
            summary.missing_count == curve->step_count || schema->inputs[i].categories.count
                ? NAN
                : summary.mean;
        lw_buffer_append_bytes(&record->channel_means, (const char *)&mean, sizeof mean);
    }
}

static lw_record_outcome parse_verdict(const char *verdict) {
    lw_record_outcome outcome = LW_OUTCOME_PASS;
    while (outcome < LW_OUTCOME_NO_VERDICT && strcmp(lw_outcome_names[outcome], verdict) != 0)
        outcome++;
    return outcome;
}

/* Predicts the examples of `predictions` under the ids of `records`, which has one record for each,
 * and gives each record its rows of the result table. */
static lw_status predict_examples(const lw_station *station, const lw_model_version *version,
                                  lw_prediction_batch *predictions, lw_record *records,
                                  lw_error *error) {
    const lw_model *model = version->model;
    const lw_prediction_config *config = &version->prediction_config;
    const lw_context *context = &station->request_context;
    lw_examples *examples = &predictions->examples;
    LW_AUTO(lw_table_free) lw_table results = {0};
    LW_AUTO(lw_buffer_free) lw_buffer lines = {0};
    lw_string_set_free(&examples->ids);
    for (size_t i = 0; i < examples->count; i++)
        if (!lw_string_set_append(&examples->ids, records[i].id, strlen(records[i].id)))
            return lw_fail_out_of_memory(error);
    LW_TRY(lw_predict_examples(model, config, LW_TARGETS_IGNORED, context, predictions, error));
    LW_TRY(lw_build_prediction_table(model, predictions, config, context, &results, error));
    lw_table_write_json_lines(&results, &lines);
    const lw_column *verdicts;
    LW_TRY(lw_buffer_check_allocation(&lines, error));
    LW_TRY(lw_table_require_column(&results, "verdict", &verdicts, error));
    const char *line = lines.bytes;
    size_t rows_per_example = results.row_count / examples->count;
    for (size_t i = 0; i < examples->count; i++) {
        for (size_t row = 0; row < rows_per_example; row++) {
            size_t length = strcspn(line, "\n") + 1;
            lw_buffer_append_bytes(&records[i].predictions, line, length);
            line += length;
        }
        records[i].outcome = LW_OUTCOME_NOT_PREDICTED;
    }
    for (size_t k = 0; k < predictions->predicted_indices.count; k++) {
        size_t i = predictions->predicted_indices.indices[k];
        records[i].outcome = parse_verdict(lw_format_cell(verdicts, i * rows_per_example).text);
        compute_record_statistics(model, &examples->curves[i],
                                  lw_prediction_batch_get_output(predictions, k), &records[i]);
    }
    return LW_OK;
}

/* Forecasts from the machine's stored history, followed by the readings of `record`. */
static lw_status forecast_record(const lw_ingestion_request *request,
                                 const lw_model_version *version, const lw_schema *roles,
                                 lw_record *record, lw_error *error) {
    const lw_station *station = request->station;
    const lw_schema *schema = &version->model->inference.schema;
    LW_AUTO(lw_table_free) lw_table history = {0};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_AUTO(lw_prediction_batch_free) lw_prediction_batch predictions = {0};
    LW_TRY(lw_read_history(station->writer, schema, request->batch->recipe, record->id, INT64_MAX,
                           &history, error));
    LW_TRY(lw_content_unpack(record->content, request->name, &history, error));
    LW_TRY(lw_fill_column(&history, roles->id ? roles->id : "id", 0, record->id, error));
    LW_TRY(lw_drop_duplicate_readings(&history, roles, error));
    lw_read_config read_config = station->read_config;
    read_config.attachments = &(lw_attachment){.name = LW_HISTORY_NAME, .table = &history};
    read_config.attachment_count = 1;
    LW_TRY(lw_dataset_read(&dataset, LW_HISTORY_NAME, roles, schema, &read_config,
                           &station->request_context, error));
    LW_TRY(lw_examples_extract(&predictions.examples, &dataset.grouping, schema, error));
    if (predictions.examples.count != 1)
        return lw_fail(error, LW_BAD_DATA, "the history of '%s' names %zu machines; expected 1",
                       record->id, predictions.examples.count);
    return predict_examples(station, version, &predictions, record, error);
}

/* A machine may measure the same value twice, so a resent reading can be recognized only by its
 * time or sequence number. A whole window needs none: its forecast uses no earlier reading. */
static bool can_detect_duplicates(const lw_message *message, const lw_schema *schema,
                                  const lw_grouping *parts, size_t series_index) {
    return lw_grouping_get_row_count(parts, series_index) >= schema->window ||
           strcmp(message->source, LW_TRAINING_DATA_SOURCE) == 0 ||
           lw_are_readings_identified(parts, series_index);
}

lw_status lw_predict_records(const lw_ingestion_request *request, const lw_model_version *version,
                             lw_error *error) {
    const lw_schema *schema = &version->model->inference.schema;
    LW_AUTO(lw_schema_free) lw_schema roles = {0};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_AUTO(lw_prediction_batch_free) lw_prediction_batch predictions = {0};
    LW_AUTO(lw_grouping_free) lw_grouping parts = {0};
    bool is_series = schema->kind == LW_INPUT_SERIES;
    LW_TRY(lw_resolve_column_roles(version->model, &request->read_config->roles, &roles, error));
    LW_TRY(lw_dataset_read(&dataset, request->name, &roles, schema, request->read_config,
                           &request->station->request_context, error));
    LW_TRY(lw_examples_extract(&predictions.examples, &dataset.grouping, schema, error));
    /* The store keeps every row as it was sent, including those that a series' grouping drops. */
    LW_TRY(lw_grouping_init(&parts, &dataset.table, dataset.grouping.id, is_series, error));
    LW_TRY(create_records(request, &parts, &roles, error));
    lw_record *records = request->batch->records;
    for (size_t i = 0; i < parts.example_count; i++) {
        const char *read_error = predictions.examples.read_errors[i];
        if (is_series && !dataset.grouping.time &&
            !can_detect_duplicates(&request->message, schema, &parts, i)) {
            read_error = "readings need a time or a column 'sequence', to distinguish a resent "
                         "reading from a new one";
            records[i].has_stable_id = false;
        }
        records[i].is_usable = !read_error;
        if (is_series && read_error)
            lw_record_mark_unpredicted(&records[i], "unsure", read_error);
        else if (is_series)
            LW_TRY(forecast_record(request, version, &roles, &records[i], error));
    }
    return is_series ? LW_OK
                     : predict_examples(request->station, version, &predictions, records, error);
}
