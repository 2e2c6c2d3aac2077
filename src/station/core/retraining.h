/* Training of a new version on the store's labels, while the active version keeps predicting. */
#pragma once

#include "station/core/deployment.h"

typedef struct {
    bool is_running;
    char stage[64];
    double completed_fraction; /* of the stage, from 0 to 1 */
    lw_error failure;          /* empty unless the retraining has failed */
} lw_retraining_progress;

/* Starts the retraining on a low-priority thread. The new version is stored with a comparison to
 * the active one, and becomes active only when it is promoted. Returns LW_BAD_CALL for a case base,
 * or if a retraining is in progress. */
lw_status lw_start_retraining(lw_station *station, lw_deployment *deployment, lw_error *error);
/* Writes the `progress` of the latest retraining. Returns false unless that is of `deployment`. */
bool lw_get_retraining_progress(lw_station *station, const lw_deployment *deployment,
                                lw_retraining_progress *progress);
/* Waits for the retraining thread. Call it once the HTTP server has stopped. */
void lw_join_retraining(lw_station *station);
