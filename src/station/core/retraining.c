#include "station/core/retraining.h"

#include "data/table.h"
#include "platform/resources.h"
#include "station/core/comparison.h"
#include "station/core/readings.h"
#include "station/core/station_state.h"
#include "store/extract.h"
#include "store/models.h"

#include <string.h>

static const char records_name[] = "the station's records";

typedef struct {
    lw_station *station;
    const lw_deployment *deployment;
    lw_model_version *active_version;
    lw_store *store;
    lw_schema roles;
    lw_options *options;
    lw_string_set training_groups;
    int64_t last_excluded_record; /* the comparison uses only the records after it */
} retraining_run;

static void free_retraining_run(retraining_run *run) {
    lw_release_version(&run->active_version);
    lw_store_close(&run->store);
    lw_schema_free(&run->roles);
    lw_options_free(run->options);
    lw_string_set_free(&run->training_groups);
}

static bool handle_progress(void *user_data, const char *stage, double completed_fraction,
                            const char *detail) {
    (void)detail;
    lw_station *station = user_data;
    lw_mutex_lock(&station->mutex);
    lw_format_string(station->retraining_progress.stage, sizeof station->retraining_progress.stage,
                     "%s", stage);
    station->retraining_progress.completed_fraction = completed_fraction;
    lw_mutex_unlock(&station->mutex);
    return !station->is_stopping;
}

static bool is_grouping_disabled(const lw_model *model) {
    const lw_option_entry *entry = lw_options_find_entry(model->metadata.options, "group");
    return entry && strcmp(entry->text, "none") == 0;
}

/* Copies the options that the active version was trained with, except those that name columns. */
static lw_status copy_saved_options(retraining_run *run, lw_error *error) {
    const lw_options *saved = run->active_version->model->metadata.options;
    for (size_t i = 0; i < saved->entry_count; i++) {
        const char *name = saved->entries[i].name;
        if (!lw_matches_keyword(name, strlen(name), "id|group|time|inputs|categories|recipe"))
            LW_TRY(lw_options_set(run->options, name, saved->entries[i].text, error));
    }
    return LW_OK;
}

/* Returns the value of --group for training on `table`, or NULL for the default. */
static const char *get_group_option(const retraining_run *run, const lw_table *table) {
    if (is_grouping_disabled(run->active_version->model))
        return "none";
    return run->roles.group && lw_table_find_column(table, run->roles.group) ? run->roles.group
                                                                             : NULL;
}

/* Sets the options that select the active version's columns in `table`. */
static lw_status set_column_options(retraining_run *run, const lw_table *table, lw_error *error) {
    const lw_model *model = run->active_version->model;
    const lw_schema *schema = &model->inference.schema;
    LW_AUTO(lw_buffer_free) lw_buffer inputs = {0};
    LW_AUTO(lw_buffer_free) lw_buffer categories = {0};
    for (size_t i = schema->kind == LW_INPUT_SERIES && schema->input_count > 1;
         i < schema->input_count; i++) {
        const lw_input *input = &schema->inputs[i];
        if (input->min == input->max && !lw_table_find_column(table, input->name))
            continue; /* the model ignores it, so the line need not send it */
        lw_buffer_append_format(&inputs, "%s%s", inputs.length ? "," : "", input->name);
        if (input->categories.count)
            lw_buffer_append_format(&categories, "%s%s", categories.length ? "," : "", input->name);
    }
    LW_TRY(lw_buffer_check_allocation(&inputs, error));
    LW_TRY(lw_buffer_check_allocation(&categories, error));
    /* With one window, both versions forecast the same held-out readings. */
    lw_short_string window = lw_format_short_number((double)schema->window);
    const char *column_options[][2] = {
        {"id", run->roles.id},
        {"target", run->roles.target},
        {"time", run->roles.time},
        {"window", schema->kind == LW_INPUT_SERIES ? window.text : NULL},
        {"ok", lw_model_class_at(model, model->inference.ok_class)},
        {"group", get_group_option(run, table)},
        {"categories", categories.bytes},
        {"inputs", inputs.bytes}};
    for (size_t i = 0; i < LW_COUNT(column_options); i++)
        if (column_options[i][1])
            LW_TRY(lw_options_set(run->options, column_options[i][0], column_options[i][1], error));
    return LW_OK;
}

static lw_status extract_records(retraining_run *run, lw_record_subset subset, lw_table *table,
                                 lw_error *error) {
    lw_record_query query = {.roles = &run->roles,
                             .recipe = run->deployment->name,
                             .subset = subset,
                             .after_record =
                                 subset == LW_TRAINING_RECORDS ? 0 : run->last_excluded_record};
    LW_TRY(lw_store_extract_table(run->store, query, table, error));
    if (run->roles.kind == LW_INPUT_SERIES)
        LW_TRY(lw_drop_duplicate_readings(table, &run->roles, error));
    return lw_options_add_attachment(run->options,
                                     (lw_attachment){.name = records_name, .table = table}, error);
}

static lw_status train_model(retraining_run *run, lw_model **model, lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_TRY(extract_records(run, LW_TRAINING_RECORDS, &table, error));
    LW_TRY(copy_saved_options(run, error));
    LW_TRY(set_column_options(run, &table, error));
    LW_TRY(lw_options_remove_unused(run->options, run->active_version->model->job, error));
    lw_column *groups = run->roles.group ? lw_table_find_column(&table, run->roles.group) : NULL;
    if (groups && !(lw_column_convert_to_strings(groups, table.row_count) &&
                    lw_string_set_add_all(&run->training_groups, &groups->strings)))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_train(run->active_version->model->job, records_name, run->options, model, error));
    (*model)->inference.schema.id_from_files =
        run->active_version->model->inference.schema.id_from_files;
    return LW_OK;
}

static lw_status evaluate_version(const retraining_run *run, const lw_model *model,
                                  const char *name, json_t **scores, lw_error *error) {
    lw_report *report;
    LW_TRY(lw_evaluate(model, records_name, run->options, &report, error));
    json_auto_t *metrics = json_loads(lw_report_json(report), 0, NULL);
    lw_report_free(report);
    lw_json_set(scores, name,
                json_pack("{sO sO sO* sO*}", "examples", json_object_get(metrics, "examples"),
                          "error", json_object_get(metrics, "error"), "error_range",
                          json_object_get(metrics, "error_range"), "verdicts",
                          json_object_get(metrics, "verdicts")));
    return *scores ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status compare_on_subset(retraining_run *run, const lw_model *model,
                                   lw_record_subset subset, const char *name, json_t **comparison,
                                   lw_error *error) {
    LW_AUTO(lw_table_free) lw_table table = {0};
    json_auto_t *scores = json_object();
    LW_TRY(extract_records(run, subset, &table, error));
    if (table.row_count)
        LW_TRY(lw_remove_learned_examples(&table, &run->roles,
                                          (const lw_model *[]){run->active_version->model, model},
                                          &run->training_groups, error));
    if (!table.row_count)
        return lw_fail(
            error, LW_BAD_DATA,
            "the store has no held-out labelled record that neither version has learned");
    LW_TRY(evaluate_version(run, run->active_version->model, "running", &scores, error));
    LW_TRY(evaluate_version(run, model, "new", &scores, error));
    lw_json_set(comparison, name, json_incref(scores));
    return LW_OK;
}

/* A version that does not list its training examples may have been trained on any older record. So
 * may a forecast, whose fingerprints would exclude only whole machines. */
static lw_status find_last_excluded_record(retraining_run *run, lw_error *error) {
    if (run->roles.kind != LW_INPUT_SERIES &&
        lw_has_training_fingerprints(run->active_version->model))
        return LW_OK;
    lw_store_begin_transaction(run->store, LW_STORE_READ);
    run->last_excluded_record =
        lw_store_find_last_record_before(run->store, run->active_version->number);
    return lw_store_end_transaction(run->store, error);
}

/* A new version is kept even if there is nothing to compare it on. */
static lw_status compare_versions(retraining_run *run, const lw_model *model, json_t **comparison,
                                  lw_error *error) {
    lw_error reason;
    LW_TRY(find_last_excluded_record(run, error));
    lw_status status = compare_on_subset(run, model, LW_TEST_RECORDS, "held", comparison, &reason);
    if (status == LW_BAD_DATA)
        lw_json_set(comparison, "not_compared", json_string(reason.message));
    else if (status != LW_OK)
        return lw_fail(error, status, "%s", reason.message);
    else if (run->roles.kind != LW_INPUT_SERIES) /* the sample may be empty */
        compare_on_subset(run, model, LW_SAMPLED_RECORDS, "sampled", comparison, NULL);
    return LW_OK;
}

static lw_status create_version(lw_station *station, lw_deployment *deployment, lw_error *error) {
    LW_AUTO(free_retraining_run)
    retraining_run run = {.station = station,
                          .deployment = deployment,
                          .active_version = lw_acquire_version(station, deployment)};
    LW_AUTO(lw_model_release) lw_model *model = NULL;
    LW_TRY(lw_options_new(&run.options, error));
    lw_options_listen(run.options, handle_progress, NULL, station);
    lw_role_config role_config = station->read_config.roles;
    if (is_grouping_disabled(run.active_version->model))
        role_config.group = NULL;
    LW_TRY(lw_resolve_column_roles(run.active_version->model, &role_config, &run.roles, error));
    LW_TRY(lw_store_open(station->config.store_path, LW_STORE_READ, &run.store, error));
    LW_TRY(train_model(&run, &model, error));
    json_auto_t *comparison = json_pack(
        "{sI ss so}", "against", (json_int_t)run.active_version->number, "method",
        model->metadata.method, "learned_from", lw_json_create_size(model->metadata.example_count));
    LW_TRY(compare_versions(&run, model, &comparison, error));
    LW_AUTO(lw_buffer_free) lw_buffer comparison_text = {0};
    LW_OWNED void *bytes = NULL;
    size_t length;
    lw_json_dump(comparison, JSON_COMPACT, &comparison_text);
    LW_TRY(lw_buffer_check_allocation(&comparison_text, error));
    LW_TRY(lw_model_to_bytes(model, &bytes, &length, error));
    lw_store_begin_transaction(station->writer, LW_STORE_WRITE);
    lw_store_insert_model(station->writer, deployment->name,
                          &(lw_buffer){.bytes = bytes, .length = length}, "retrained",
                          comparison_text.bytes);
    return lw_store_end_transaction(station->writer, error);
}

static void run_retraining(void *argument) {
    lw_station *station = argument;
    lw_error failure;
    lw_lower_thread_priority();
    lw_status status = create_version(station, station->retrained_deployment, &failure);
    lw_trim_allocator();
    lw_mutex_lock(&station->mutex);
    lw_error_set_message(&station->retraining_progress.failure, "%s",
                         status == LW_OK ? "" : failure.message);
    station->retraining_progress.is_running = false;
    lw_mutex_unlock(&station->mutex);
}

void lw_join_retraining(lw_station *station) {
    if (station->has_retraining_thread)
        lw_thread_join(&station->retraining_thread);
    station->has_retraining_thread = false;
}

lw_status lw_start_retraining(lw_station *station, lw_deployment *deployment, lw_error *error) {
    lw_status status = LW_OK;
    lw_mutex_lock(&station->mutex);
    if (deployment->active_version->model->inference.case_base) {
        status = lw_fail(error, LW_BAD_CALL,
                         "'%s' is a case base, which cannot be retrained; use `linewise cases add`",
                         deployment->name);
    } else if (station->retraining_progress.is_running || station->is_stopping) {
        status = lw_fail(error, LW_BAD_CALL, "cannot retrain '%s': %s", deployment->name,
                         station->is_stopping ? "the station is stopping"
                                              : "a retraining is in progress");
    } else {
        lw_join_retraining(station);
        station->retrained_deployment = deployment;
        station->has_retraining_thread =
            lw_thread_start(&station->retraining_thread, run_retraining, station);
        station->retraining_progress =
            (lw_retraining_progress){.is_running = station->has_retraining_thread};
        status = station->has_retraining_thread ? LW_OK : lw_fail_out_of_memory(error);
    }
    lw_mutex_unlock(&station->mutex);
    return status;
}

bool lw_get_retraining_progress(lw_station *station, const lw_deployment *deployment,
                                lw_retraining_progress *progress) {
    lw_mutex_lock(&station->mutex);
    bool is_latest = station->retrained_deployment == deployment;
    *progress = station->retraining_progress;
    lw_mutex_unlock(&station->mutex);
    return is_latest;
}
