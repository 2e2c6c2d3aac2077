/* Periodic maintenance of the store: outbox clean-up, checkpoints, health checks and retention. */
#pragma once

#include "station/core/station.h"

/* Start it zeroed. Times are by lw_get_monotonic_seconds. */
typedef struct {
    double next_health_check_time;
    double next_retention_time;
    int64_t retention_cursor;
} lw_maintenance;

/* Does the work that is due, in short transactions. To be called several times a second. */
void lw_run_maintenance(lw_station *station, lw_maintenance *maintenance);
/* Deletes the confirmed deliveries and checkpoints the store, once the other threads have ended. */
void lw_run_final_maintenance(lw_station *station);
