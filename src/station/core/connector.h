/* A connector feeds messages from one kind of source to the station. Each is one file in
 * connectors/ and one line in connectors/registry.c. The service resolves its options, and owns its
 * thread, its reconnection and its entries in /status and /metrics.
 *
 * A connector may acknowledge a message only after one of these has returned LW_OK:
 * - lw_submit_messages (inbox.h), which stores it for a later prediction;
 * - lw_ingest_message (ingestion.h) and lw_commit_batches (commit.h), which predict it first.
 * Its verdicts leave through the output that the message names (outbox.h). */
#pragma once

#include "station/core/counters.h"
#include "station/core/health.h"

/* The argument of a connector's functions. The service owns its members. */
typedef struct {
    lw_station *station;
    const void *config; /* the struct that `option_group` describes */
    void *state;        /* `state_size` bytes, initially zeroed */
} lw_connector_instance;

typedef struct {
    const char *name; /* also the option of `option_group` that enables it */
    const lw_option_group *option_group;
    size_t state_size; /* in bytes */

    /* These are reported even if the connector is disabled. */
    const lw_component *component; /* for its health faults; may be NULL */
    const lw_metric_spec *metrics;
    size_t metric_count;

    const char *initial_fault; /* of `component`, until the connector clears it; may be NULL */
    bool prints_verdicts;      /* its messages name the output LW_PRINTER_OUTPUT */
    /* It makes the station a filter in a pipeline: HTTP is off without --port, and a failure of
     * standard output stops the station. */
    bool is_filter;
    /* If positive, a failure of run_session becomes a fault of `component`, and the next session
     * starts after this delay. Otherwise the failure stops the station. */
    double reconnect_seconds;

    /* Validates the config and initializes the state, at start-up and after the models are
     * deployed. A failure stops the station. May be NULL. */
    lw_status (*open_instance)(const lw_connector_instance *instance, lw_error *error);
    /* Receives messages on the connector's thread until lw_station_is_stopping, the end of the
     * input or a failure. It is not called again after LW_OK. */
    lw_status (*run_session)(const lw_connector_instance *instance, lw_error *error);
    /* Frees the members of the state, also after open_instance has failed. May be NULL. */
    void (*close_instance)(const lw_connector_instance *instance);
} lw_connector;
