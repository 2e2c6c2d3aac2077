#include "station/core/station_state.h"

#include "platform/clock.h"
#include "platform/event.h"
#include "platform/filesystem.h"

#include <stdlib.h>

static const lw_option_spec specs[] = {
    {.info = {"store", "PATH", "the SQLite file that stores every record (default: linewise.db)",
              LW_FOR_SERVE},
     .default_value = "linewise.db",
     .field_offset = offsetof(lw_station_config, store_path)},
    {.info = {"recipe-field", "COL", "the column or JSON member that names each message's recipe",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_station_config, recipe_field)},
    {.info = {"keep", "DAYS", "the retention period of unlabelled records (default: unlimited)",
              LW_FOR_SERVE},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-6,
     .max_value = 1e5,
     .field_offset = offsetof(lw_station_config, retention_days)},
    {.info = {"sample", "FRACTION",
              "the fraction of parts drawn at random for labelling (default 0.05)", LW_FOR_SERVE},
     .type = LW_OPTION_NUMBER,
     .min_value = 0,
     .max_value = 1,
     .default_value = "0.05",
     .field_offset = offsetof(lw_station_config, sample_fraction)}};

const lw_option_group lw_station_options = {.config_size = sizeof(lw_station_config),
                                            LW_SPECS(specs)};

static void resolve_configs(lw_station *station, const lw_options *options) {
    lw_resolve_config(&lw_station_options, NULL, options, &station->config);
    lw_resolve_config(&lw_prediction_options, NULL, options, &station->prediction_config);
    station->read_config = lw_resolve_read_config(options);
    station->context = lw_options_get_context(options);
    station->request_context = (lw_context){.thread_count = 1};
    if (station->context) {
        station->request_context.has_seed = station->context->has_seed;
        station->request_context.seed = station->context->seed;
    }
}

static lw_status open_store(lw_station *station, lw_error *error) {
    const char *path = station->config.store_path;
    LW_TRY(lw_store_open(path, LW_STORE_WRITE, &station->writer, error));
    LW_TRY(lw_store_open(path, LW_STORE_READ, &station->view_reader, error));
    LW_TRY(lw_store_open(path, LW_STORE_READ, &station->queue_reader, error));
    LW_TRY(lw_store_load_identity(station->writer, &station->identity, error));
    if (*station->identity.original_id)
        lw_log_note(station->context,
                    "the store %s is a copy, so this station has a new id; to resume the "
                    "original's MQTT session, specify --client-id linewise%s",
                    path, station->identity.original_id);
    return LW_OK;
}

lw_status lw_station_create(const lw_options *options, lw_station **station, lw_error *error) {
    lw_station *created = lw_alloc_zeroed(1, sizeof *created);
    *station = created;
    if (!created)
        return lw_fail_out_of_memory(error);
    resolve_configs(created, options);
    lw_mutex_init(&created->mutex);
    lw_condition_init(&created->commit_finished);
    lw_semaphore_init(&created->prediction_slots, (unsigned)lw_get_thread_count(created->context));
    created->inbox.event = lw_event_create();
    if (created->inbox.event < 0)
        return lw_fail_system_call(error, "create", "an event descriptor");
    LW_TRY(lw_register_component(created, &lw_store_component, NULL, error));
    return open_store(created, error);
}

void lw_station_destroy(lw_station **station) {
    lw_station *destroyed = lw_move_pointer(station);
    if (!destroyed)
        return;
    lw_free_deployments(destroyed);
    lw_free_outputs(destroyed);
    free(destroyed->metrics);
    free(destroyed->components);
    lw_close_descriptor(&destroyed->inbox.event);
    lw_store_close(&destroyed->queue_reader);
    lw_store_close(&destroyed->view_reader);
    lw_store_close(&destroyed->writer);
    lw_semaphore_destroy(&destroyed->prediction_slots);
    lw_condition_destroy(&destroyed->commit_finished);
    lw_mutex_destroy(&destroyed->mutex);
    free(destroyed);
}

const lw_station_config *lw_station_get_config(const lw_station *station) {
    return &station->config;
}

const lw_read_config *lw_station_get_read_config(const lw_station *station) {
    return &station->read_config;
}

const lw_context *lw_station_get_context(const lw_station *station) {
    return station->context;
}

lw_store *lw_station_get_store(const lw_station *station, lw_connection_role role) {
    if (role == LW_WRITER_CONNECTION)
        return station->writer;
    return role == LW_VIEW_CONNECTION ? station->view_reader : station->queue_reader;
}

const char *lw_station_get_id(const lw_station *station) {
    return station->identity.id;
}

const lw_context *lw_station_get_request_context(const lw_station *station) {
    return &station->request_context;
}

void lw_station_request_stop(lw_station *station, lw_status status, const lw_error *reason) {
    lw_mutex_lock(&station->mutex);
    if (status != LW_OK && station->exit_status == LW_OK) {
        station->exit_status = status;
        station->exit_reason = *reason;
    }
    station->is_stopping = true;
    lw_mutex_unlock(&station->mutex);
}

bool lw_station_is_stopping(const lw_station *station) {
    return station->is_stopping;
}

lw_status lw_station_get_exit_status(const lw_station *station, lw_error *error) {
    return station->exit_status == LW_OK
               ? LW_OK
               : lw_fail(error, station->exit_status, "%s", station->exit_reason.message);
}

bool lw_station_sleep(const lw_station *station, double seconds) {
    static const double poll_seconds = 0.025;
    double deadline = lw_get_monotonic_seconds() + seconds;
    while (!station->is_stopping && lw_get_monotonic_seconds() < deadline)
        lw_sleep_seconds(poll_seconds);
    return !station->is_stopping;
}
