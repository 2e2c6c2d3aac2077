#include "station/http/views.h"

#include "analysis/chart_data.h"
#include "data/table_writer.h"
#include "model/model_header.h"
#include "station/core/drift.h"
#include "station/core/health.h"
#include "station/core/history.h"
#include "station/core/retraining.h"
#include "store/content.h"
#include "store/listings.h"
#include "store/records.h"

#include <string.h>

enum { MAX_PREVIEW_CURVES = 6, PREVIEW_POINT_COUNT = 400 };

/* Begins a read transaction, and returns its store. */
static lw_store *begin_view(const lw_station *station) {
    lw_store *store = lw_station_get_store(station, LW_VIEW_CONNECTION);
    lw_store_begin_transaction(store, LW_STORE_READ);
    return store;
}

static lw_status end_view(lw_store *store, const json_t *view, lw_error *error) {
    LW_TRY(lw_store_end_transaction(store, error));
    return view ? LW_OK : lw_fail_out_of_memory(error);
}

/* `deployment` is NULL for the recipes with no model. */
static json_t *describe_outcomes(const lw_station *station, const lw_deployment *deployment) {
    json_t *counts = json_object();
    for (lw_record_outcome outcome = 0; outcome < LW_OUTCOME_COUNT; outcome++)
        lw_json_set(&counts, lw_outcome_names[outcome],
                    lw_json_create_size(lw_get_outcome_count(station, deployment, outcome)));
    return counts;
}

static json_t *describe_retraining(lw_station *station, const lw_deployment *deployment) {
    lw_retraining_progress progress;
    if (!lw_get_retraining_progress(station, deployment, &progress))
        return json_null();
    return json_pack("{sb ss so ss}", "busy", progress.is_running, "stage", progress.stage, "done",
                     lw_json_create_number(progress.completed_fraction), "failure",
                     progress.failure.message);
}

static json_t *describe_deployment(lw_station *station, lw_store *store,
                                   lw_deployment *deployment) {
    LW_AUTO(lw_release_version) lw_model_version *version = lw_acquire_version(station, deployment);
    const lw_model *model = version->model;
    const lw_schema *schema = &model->inference.schema;
    const char *recipe = deployment->name;
    json_t *view = json_pack("{ss ss ss sI}", "name", recipe, "job", model->job, "method",
                             model->metadata.method, "version", (json_int_t)version->number);
    lw_json_set(&view, "columns", lw_serialize_schema(schema));
    lw_json_set(&view, "counts", describe_outcomes(station, deployment));
    lw_json_set(&view, "retraining", describe_retraining(station, deployment));
    lw_json_set(&view, "drift", lw_detect_drift(store, version));
    lw_json_set(&view, "versions", lw_store_list_versions(store, recipe));
    lw_json_set(&view, "changes", lw_store_list_activations(store, recipe));
    lw_json_set(&view, "labelled", json_integer(lw_store_count_labelled_records(store, recipe)));
    lw_json_set(&view, "sample",
                lw_store_compute_sample_error(store, recipe, version->number, schema->has_classes));
    return view;
}

static json_t *describe_health_faults(lw_station *station) {
    json_t *faults = json_array();
    const lw_component *component;
    for (size_t i = 0; (component = lw_get_component(station, i)); i++) {
        lw_error fault;
        if (lw_get_health_fault(station, component, &fault))
            lw_json_append(&faults,
                           json_string(lw_is_utf8(fault.message, strlen(fault.message))
                                           ? fault.message
                                           : "cannot read a file whose name is not UTF-8"));
    }
    return faults;
}

lw_status lw_build_status_view(lw_station *station, json_t **view, lw_error *error) {
    json_t *faults = describe_health_faults(station);
    json_t *deployments = json_array();
    lw_store *store = begin_view(station);
    for (size_t i = 0; i < lw_get_deployment_count(station); i++)
        lw_json_append(&deployments,
                       describe_deployment(station, store, lw_get_deployment(station, i)));
    *view = json_pack("{ss so so so}", "linewise", lw_version(), "troubles", faults, "models",
                      deployments, "without_model", describe_outcomes(station, NULL));
    const lw_metric_spec *metric;
    size_t value;
    for (size_t i = 0; (metric = lw_read_metric(station, i, &value)); i++)
        lw_json_set(view, metric->name, lw_json_create_size(value));
    return end_view(store, *view, error);
}

lw_status lw_build_newest_records_view(lw_station *station, const char *recipe, json_t **view,
                                       lw_error *error) {
    lw_store *store = begin_view(station);
    *view = lw_store_list_newest_records(store, recipe);
    return end_view(store, *view, error);
}

/* The uncertain list excludes sampled parts. Otherwise the uncertain ones among them would be
 * labelled first, which would bias the sample. */
lw_status lw_build_labelling_queue_view(lw_station *station, const char *recipe, json_t **view,
                                        lw_error *error) {
    lw_store *store = begin_view(station);
    json_auto_t *uncertain = lw_store_list_uncertain_records(store, recipe);
    json_auto_t *sampled = lw_store_list_unlabelled_records(store, recipe);
    *view = uncertain && sampled ? json_array() : NULL;
    for (size_t i = 0; i < 2 * lw_max(json_array_size(uncertain), json_array_size(sampled)); i++) {
        json_t *record = json_array_get(i % 2 ? sampled : uncertain, i / 2);
        if (record)
            lw_json_append(view, json_incref(record));
    }
    return end_view(store, *view, error);
}

/* Reads the stored content into `bytes`, and decodes it into `table` unless it is a raw message. */
static lw_status load_content(const lw_station *station, int64_t number, lw_table *table,
                              lw_buffer *bytes, lw_error *error) {
    lw_store *store = begin_view(station);
    bool is_table = false;
    bool exists = lw_store_read_content(store, number, bytes, &is_table);
    LW_TRY(lw_store_end_transaction(store, error));
    if (!exists)
        return lw_fail(error, LW_BAD_CALL, "there is no record %lld", (long long)number);
    if (bytes->failed || !lw_table_add_file(table, "the record"))
        return lw_fail_out_of_memory(error);
    return is_table ? lw_content_unpack(*bytes, "the record", table, error) : LW_OK;
}

lw_status lw_read_record_content(lw_station *station, int64_t number, lw_buffer *content,
                                 lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(load_content(station, number, &table, content, error));
    if (table.column_count) {
        lw_buffer_clear(content);
        lw_table_write_excel_csv(&table, content);
    }
    return LW_OK;
}

/* Previews the inputs of `schema` or, if it is NULL, the numeric columns that are not constant. */
static json_t *build_curve_previews(const lw_table *table, const lw_schema *schema) {
    json_t *curves = json_array();
    size_t column_count = schema ? schema->input_count : table->column_count;
    for (size_t i = 0;
         table->row_count > 1 && i < column_count && json_array_size(curves) < MAX_PREVIEW_CURVES;
         i++) {
        const lw_column *column =
            schema ? lw_table_find_column(table, schema->inputs[i].name) : &table->columns[i];
        if (!column)
            continue;
        lw_channel_summary summary = lw_summarize_channel(column->cells, table->row_count);
        if (!(summary.min <= summary.max) || (!schema && summary.min == summary.max))
            continue;
        lw_input input = {.min = summary.min, .max = summary.max};
        lw_schema channel_schema = {.inputs = &input, .input_count = 1};
        lw_curve curve = {.samples = column->cells, .step_count = table->row_count};
        lw_json_append(
            &curves,
            json_pack("{ss ss? so so}", "name", column->name, "unit", column->unit, "steps",
                      lw_json_create_size(table->row_count), "values",
                      lw_build_curve_preview(&channel_schema, &curve, PREVIEW_POINT_COUNT)));
    }
    return curves;
}

lw_status lw_build_record_view(lw_station *station, int64_t number, json_t **view,
                               lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_AUTO(lw_buffer_free) lw_buffer bytes = {0};
    *view = NULL;
    LW_TRY(load_content(station, number, &table, &bytes, error));
    lw_store *store = begin_view(station);
    json_auto_t *rows = lw_store_list_record_details(store, number);
    *view = json_incref(json_array_get(rows, 0));
    LW_TRY(end_view(store, *view, error));
    lw_deployment *deployment = lw_find_deployment(station, lw_json_get_string(*view, "recipe"));
    LW_AUTO(lw_release_version) lw_model_version *version = lw_acquire_version(station, deployment);
    const lw_schema *schema = version ? &version->model->inference.schema : NULL;
    if (schema && schema->kind == LW_INPUT_SERIES && table.row_count) {
        lw_table_free(&table);
        LW_TRY(lw_read_history(store, schema, deployment->name, lw_json_get_string(*view, "id"),
                               number + 1, &table, error));
    }
    lw_json_set(view, "curves", build_curve_previews(&table, schema));
    lw_json_set(view, "values", table.row_count == 1 ? lw_row_to_json(&table, 0) : json_null());
    return *view ? LW_OK : lw_fail_out_of_memory(error);
}

lw_status lw_read_records_csv(lw_station *station, int64_t *cursor, lw_buffer *lines,
                              lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    bool includes_header = *cursor < 0;
    *cursor = includes_header ? 0 : *cursor;
    lw_store *store = begin_view(station);
    lw_store_export_records(store, cursor, &table);
    LW_TRY(lw_store_end_transaction(store, error));
    LW_AUTO(lw_buffer_free) lw_buffer csv = {0};
    lw_table_write_excel_csv(&table, &csv);
    LW_TRY(lw_buffer_check_allocation(&csv, error));
    lw_buffer_clear(lines);
    lw_buffer_append_string(lines,
                            csv.bytes + (includes_header ? 0 : strcspn(csv.bytes, "\n") + 1));
    return lw_buffer_check_allocation(lines, error);
}
