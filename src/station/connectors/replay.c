/* Replays the examples of a file at the rate of a production line, to try out a station. */
#include "data/table_writer.h"
#include "platform/filesystem.h"
#include "prediction/batch_prediction.h"
#include "readers/dataset.h"
#include "station/core/commit.h"
#include "station/core/connector.h"
#include "station/core/deployment.h"
#include "station/core/ingestion.h"
#include "store/content.h"

static const double interval_seconds = 0.5;

typedef struct {
    const char *path;
} replay_config;

static const lw_option_spec specs[] = {
    {.info = {"replay", "DATA",
              "ingest the examples of this file, two per second, without their targets",
              LW_FOR_SERVE},
     .field_offset = offsetof(replay_config, path)}};
static const lw_option_group option_group = {.config_size = sizeof(replay_config), LW_SPECS(specs)};

/* Ingests the example at `index` as CSV, without the column `target`, which may be NULL. */
static lw_status replay_example(lw_station *station, const lw_grouping *grouping, size_t index,
                                const lw_column *target, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    LW_AUTO(lw_table_free) lw_table table = {0};
    LW_AUTO(lw_record_batch_free) lw_record_batch batch = {0};
    lw_content_pack(grouping->table, lw_grouping_get_rows(grouping, index),
                    lw_grouping_get_row_count(grouping, index), grouping->id, target, &content);
    if (content.failed || !lw_table_add_file(&table, "the example"))
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_content_unpack(content, "the example", &table, error));
    lw_buffer_clear(&content);
    lw_table_write_csv(&table, &content);
    LW_TRY(lw_buffer_check_allocation(&content, error));
    lw_id_buffer id_buffer;
    lw_message message = {.source = "replay",
                          .recipe = lw_get_deployment(station, 0)->name,
                          .id = lw_grouping_get_id(grouping, index, id_buffer),
                          .content = content};
    LW_TRY(lw_ingest_message(station, message, &batch, error));
    return lw_commit_batches(station, &batch, 1, error);
}

static lw_status validate_replay(const lw_connector_instance *instance, lw_error *error) {
    const replay_config *config = instance->config;
    size_t model_count = lw_get_deployment_count(instance->station);
    if (model_count != 1)
        return lw_fail(error, LW_BAD_CALL, "--replay requires exactly 1 model; got %zu",
                       model_count);
    if (lw_is_same_file(config->path, lw_station_get_config(instance->station)->store_path))
        return lw_fail(error, LW_BAD_CALL, "--replay cannot read the station's own store %s",
                       config->path);
    return LW_OK;
}

static lw_status replay_file(const lw_connector_instance *instance, lw_error *error) {
    static const lw_context context = {.thread_count = 1};
    const replay_config *config = instance->config;
    lw_station *station = instance->station;
    const lw_read_config *read_config = lw_station_get_read_config(station);
    LW_AUTO(lw_release_version)
    lw_model_version *version = lw_acquire_version(station, lw_get_deployment(station, 0));
    LW_AUTO(lw_schema_free) lw_schema roles = {0};
    LW_AUTO(lw_dataset_free) lw_dataset dataset = {0};
    LW_TRY(lw_resolve_column_roles(version->model, &read_config->roles, &roles, error));
    LW_TRY(lw_dataset_read(&dataset, config->path, &roles, &version->model->inference.schema,
                           read_config, &context, error));
    const lw_column *target =
        roles.kind == LW_INPUT_SERIES ? NULL : lw_table_find_column(&dataset.table, roles.target);
    for (size_t i = 0;
         i < dataset.grouping.example_count && lw_station_sleep(station, interval_seconds); i++)
        LW_TRY(replay_example(station, &dataset.grouping, i, target, error));
    return LW_OK;
}

const lw_connector lw_replay_connector = {.name = "replay",
                                          .option_group = &option_group,
                                          .open_instance = validate_replay,
                                          .run_session = replay_file};
