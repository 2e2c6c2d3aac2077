#include "station/core/maintenance.h"

#include "platform/clock.h"
#include "station/core/station_state.h"
#include "store/maintenance.h"

static const double checkpoint_idle_seconds = 0.5;
static const double health_check_interval_seconds = 1;
static const double retention_interval_seconds = 60;
static const double seconds_per_day = 86400;

/* With no parts arriving, nothing else would notice that the store has moved or has recovered. */
static void check_store_health(lw_station *station) {
    lw_error error;
    if (lw_store_check_location(station->writer, &error) != LW_OK)
        lw_set_health_fault(station, &lw_store_component, error.message);
    else if (lw_get_health_fault(station, &lw_store_component, NULL) &&
             lw_store_probe_write(station->writer, NULL) == LW_OK)
        lw_set_health_fault(station, &lw_store_component, NULL);
}

void lw_run_maintenance(lw_station *station, lw_maintenance *maintenance) {
    lw_clear_confirmed_deliveries(station);
    lw_store_checkpoint_if_idle(station->writer, checkpoint_idle_seconds);
    if (lw_get_monotonic_seconds() >= maintenance->next_health_check_time) {
        check_store_health(station);
        maintenance->next_health_check_time =
            lw_get_monotonic_seconds() + health_check_interval_seconds;
    }
    double retention_days = station->config.retention_days;
    if (retention_days > 0 && lw_get_monotonic_seconds() >= maintenance->next_retention_time) {
        lw_store_delete_expired(station->writer,
                                lw_get_unix_seconds() - seconds_per_day * retention_days,
                                &maintenance->retention_cursor, NULL);
        if (!maintenance->retention_cursor)
            maintenance->next_retention_time =
                lw_get_monotonic_seconds() + retention_interval_seconds;
    }
}

void lw_run_final_maintenance(lw_station *station) {
    lw_clear_confirmed_deliveries(station);
    /* Closing the store checkpoints it too, but not if its file was moved. */
    lw_store_checkpoint_if_idle(station->writer, 0);
}
