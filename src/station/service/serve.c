/* The station's start-up, main loop and shutdown. */
#include "linewise_station.h"

#include "api/option_registry.h"
#include "platform/filesystem.h"
#include "platform/resources.h"
#include "station/connectors/registry.h"
#include "station/connectors/verdict_printer.h"
#include "station/core/inbox.h"
#include "station/core/maintenance.h"
#include "station/core/retraining.h"
#include "station/http/server.h"
#include "station/service/connector_set.h"
#include "store/backup.h"
#include "training/option_validation.h"

static const double maintenance_interval_seconds = 0.05;

static const lw_option_group *get_option_group(size_t index) {
    static const lw_option_group *const groups[] = {&lw_station_options, &lw_http_options};
    if (index < LW_COUNT(groups))
        return groups[index];
    const lw_connector *connector = lw_get_connector(index - LW_COUNT(groups));
    return connector ? connector->option_group : NULL;
}

/* Runs before main in every program that links lw_serve, so that lw_options_set accepts them. */
__attribute__((constructor)) static void register_options(void) {
    lw_register_option_groups(get_option_group);
}

static lw_status run_inbox(void *station, lw_error *error) {
    (void)error;
    lw_process_inbox(station);
    return LW_OK;
}

static lw_status run_printer(void *config, lw_error *error) {
    return lw_print_verdicts(config, error);
}

static lw_status run_station(lw_station *station, lw_connector_set *connectors,
                             const lw_http_config *http_config, lw_station_hooks hooks,
                             lw_error *error) {
    lw_printer_config printer = {
        .station = station, .hooks = hooks, .stops_on_failure = connectors->has_filter};
    LW_AUTO(lw_http_server_stop) lw_http_server *server = NULL;
    if (!connectors->has_filter || http_config->port != LW_NONE)
        LW_TRY(lw_http_server_start(station, http_config, &server, error));
    /* These two stop after the connectors, whose last messages and verdicts they handle. */
    lw_worker inbox_worker = {0};
    lw_worker printer_worker = {0};
    lw_worker_start(&inbox_worker, station, run_inbox, station);
    if (connectors->prints_verdicts)
        lw_worker_start(&printer_worker, station, run_printer, &printer);
    lw_connector_set_start(connectors);
    lw_maintenance maintenance = {0};
    while (!hooks.stopping() && lw_station_sleep(station, maintenance_interval_seconds)) {
        if (server)
            lw_http_server_enforce_timeouts(server);
        lw_run_maintenance(station, &maintenance);
    }
    lw_station_request_stop(station, LW_OK, NULL);
    lw_http_server_stop(&server);
    lw_connector_set_join(connectors);
    lw_close_inbox(station);
    printer.is_closed = true;
    lw_wake_outputs(station);
    lw_worker_join(&inbox_worker);
    lw_worker_join(&printer_worker);
    lw_join_retraining(station);
    lw_run_final_maintenance(station);
    return lw_station_get_exit_status(station, error);
}

/* Runs before the store is created, so that a mistyped path leaves no file behind. */
static lw_status validate_model_paths(const char *const *paths, lw_error *error) {
    for (; *paths; paths++)
        if (!lw_is_model_file(*paths))
            return lw_is_regular_file(*paths)
                       ? lw_fail(error, LW_BAD_DATA, "%s is not a linewise model", *paths)
                       : lw_fail(error, LW_IO_FAILED, "there is no model file %s", *paths);
    return LW_OK;
}

/* An option must apply to at least one of the deployed models. */
static lw_status validate_options(lw_station *station, const lw_options *options, lw_error *error) {
    size_t job_count = lw_get_deployment_count(station);
    LW_OWNED const char **jobs = lw_alloc_zeroed(job_count, sizeof *jobs);
    if (!jobs)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < job_count; i++) {
        /* No thread can replace the version yet, so its job's name outlives this reference. */
        LW_AUTO(lw_release_version)
        lw_model_version *version = lw_acquire_version(station, lw_get_deployment(station, i));
        jobs[i] = version->model->job;
    }
    return lw_check_options_for_jobs(options, LW_FOR_SERVE, jobs, job_count, error);
}

lw_status lw_serve(const char *const *model_paths, const lw_options *options,
                   lw_station_hooks hooks, lw_error *error) {
    const lw_context *context = lw_options_get_context(options);
    /* Each message allocates and frees a few megabytes, which the allocator should keep. */
    lw_configure_allocator((size_t)16 << 20, lw_get_thread_count(context) + 2);
    size_t model_count = 0;
    while (model_paths[model_count])
        model_count++;
    LW_TRY(validate_model_paths(model_paths, error));
    LW_AUTO(lw_station_destroy) lw_station *station = NULL;
    LW_AUTO(lw_connector_set_free) lw_connector_set connectors = {0};
    LW_TRY(lw_station_create(options, &station, error));
    LW_TRY(lw_deploy_models(station, model_paths, model_count, error));
    LW_TRY(validate_options(station, options, error));
    LW_TRY(lw_connector_set_open(&connectors, station, options, error));
    LW_TRY(lw_register_component(station, &lw_printer_component, NULL, error));
    LW_TRY(lw_register_component(station, &lw_inbox_component, NULL, error));
    LW_TRY(lw_adopt_collected_records(station, error));
    lw_log_note(context,
                model_count ? "predicting, and storing the records in %s"
                            : "no model is specified; only collecting records in %s",
                lw_station_get_config(station)->store_path);
    lw_http_config http_config;
    lw_resolve_config(&lw_http_options, NULL, options, &http_config);
    return run_station(station, &connectors, &http_config, hooks, error);
}

lw_status lw_back_up_store(const char *path, const char *output_path, const lw_options *options,
                           lw_error *error) {
    return lw_store_write_backup(path, output_path, lw_options_get_context(options), error);
}
