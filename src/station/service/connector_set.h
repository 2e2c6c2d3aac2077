/* The instances of the enabled connectors, with their threads. */
#pragma once

#include "station/core/connector.h"
#include "station/service/worker.h"

typedef struct lw_connector_runner lw_connector_runner;

/* Start it zeroed. */
typedef struct {
    lw_connector_runner *runners;
    size_t runner_count;
    bool prints_verdicts; /* whether any of them has this flag */
    bool has_filter;
} lw_connector_set;

/* Registers the component and the metrics of every connector, and opens those that `options`
 * enables. `options` must outlive the set. Free the set even after a failure. */
lw_status lw_connector_set_open(lw_connector_set *set, lw_station *station,
                                const lw_options *options, lw_error *error);
/* Starts one thread for each instance. */
void lw_connector_set_start(lw_connector_set *set);
/* Waits for the threads, after lw_station_request_stop. */
void lw_connector_set_join(lw_connector_set *set);
/* Closes the instances. Their threads must have been joined. */
void lw_connector_set_free(lw_connector_set *set);
