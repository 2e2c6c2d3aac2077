#include "station/service/connector_set.h"

#include "station/connectors/registry.h"

#include <stdlib.h>

struct lw_connector_runner {
    const lw_connector *connector;
    lw_connector_instance instance;
    bool needs_close;
    lw_worker worker;
};

static lw_status register_monitoring(lw_station *station, const lw_connector *connector,
                                     bool is_enabled, lw_error *error) {
    if (connector->component)
        LW_TRY(lw_register_component(station, connector->component,
                                     is_enabled ? connector->initial_fault : NULL, error));
    for (size_t i = 0; i < connector->metric_count; i++)
        LW_TRY(lw_register_metric(station, &connector->metrics[i], error));
    return LW_OK;
}

static lw_status open_runner(lw_connector_runner *runner, lw_station *station,
                             const lw_options *options, lw_error *error) {
    const lw_connector *connector = runner->connector;
    void *config = lw_alloc_zeroed(1, connector->option_group->config_size);
    runner->instance = (lw_connector_instance){
        .station = station, .config = config, .state = lw_alloc_zeroed(connector->state_size, 1)};
    if (!config || !runner->instance.state)
        return lw_fail_out_of_memory(error);
    lw_resolve_config(connector->option_group, NULL, options, config);
    runner->needs_close = connector->close_instance != NULL;
    return connector->open_instance ? connector->open_instance(&runner->instance, error) : LW_OK;
}

lw_status lw_connector_set_open(lw_connector_set *set, lw_station *station,
                                const lw_options *options, lw_error *error) {
    size_t connector_count = 0;
    while (lw_get_connector(connector_count))
        connector_count++;
    set->runners = lw_alloc_zeroed(connector_count, sizeof *set->runners);
    if (!set->runners)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < connector_count; i++) {
        const lw_connector *connector = lw_get_connector(i);
        bool is_enabled = lw_options_find_entry(options, connector->name) != NULL;
        LW_TRY(register_monitoring(station, connector, is_enabled, error));
        if (!is_enabled)
            continue;
        set->prints_verdicts |= connector->prints_verdicts;
        set->has_filter |= connector->is_filter;
        lw_connector_runner *runner = &set->runners[set->runner_count++];
        runner->connector = connector;
        LW_TRY(open_runner(runner, station, options, error));
    }
    return LW_OK;
}

static lw_status run_sessions(void *argument, lw_error *error) {
    const lw_connector_runner *runner = argument;
    const lw_connector *connector = runner->connector;
    lw_station *station = runner->instance.station;
    double delay_seconds = 0;
    while (lw_station_sleep(station, delay_seconds)) {
        lw_status status = connector->run_session(&runner->instance, error);
        if (status == LW_OK || connector->reconnect_seconds <= 0)
            return status;
        if (!lw_station_is_stopping(station))
            lw_set_health_fault(station, connector->component, error->message);
        delay_seconds = connector->reconnect_seconds;
    }
    return LW_OK;
}

void lw_connector_set_start(lw_connector_set *set) {
    for (size_t i = 0; i < set->runner_count; i++) {
        lw_connector_runner *runner = &set->runners[i];
        lw_worker_start(&runner->worker, runner->instance.station, run_sessions, runner);
    }
}

void lw_connector_set_join(lw_connector_set *set) {
    for (size_t i = 0; i < set->runner_count; i++)
        lw_worker_join(&set->runners[i].worker);
}

void lw_connector_set_free(lw_connector_set *set) {
    for (size_t i = 0; i < set->runner_count; i++) {
        const lw_connector_runner *runner = &set->runners[i];
        if (runner->needs_close)
            runner->connector->close_instance(&runner->instance);
        free((void *)runner->instance.config);
        free(runner->instance.state);
    }
    free(set->runners);
    *set = (lw_connector_set){0};
}
