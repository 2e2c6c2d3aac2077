/* The members of lw_station. Private to core/. */
#pragma once

#include "platform/semaphore.h"
#include "station/core/deployment.h"
#include "station/core/health.h"
#include "station/core/outbox.h"
#include "station/core/record_batch.h"
#include "station/core/retraining.h"
#include "store/identity.h"

typedef struct {
    const lw_component *component;
    lw_error fault; /* empty while the component is healthy */
} lw_component_health;

typedef struct {
    const lw_metric_spec *spec;
    atomic_size_t value;
} lw_metric;

struct lw_station {
    /* Constant after start-up */
    lw_station_config config;
    lw_read_config read_config;
    lw_prediction_config prediction_config;
    const lw_context *context;
    lw_context request_context; /* one thread, and no callbacks */
    lw_store *writer;
    lw_store *view_reader;
    lw_store *queue_reader;
    lw_station_identity identity;
    lw_deployment *deployments;
    size_t deployment_count;
    lw_metric *metrics;
    size_t metric_count;
    size_t metric_capacity;

    lw_semaphore prediction_slots; /* one for each thread of the context */
    atomic_bool is_stopping;
    atomic_size_t unassigned_counts[LW_OUTCOME_COUNT]; /* the records of recipes with no model */
    atomic_size_t latency_counts[LW_LATENCY_BOUND_COUNT + 1];
    atomic_size_t total_latency_microseconds;
    struct {
        int event; /* notified when messages are committed to the inbox, and when it is closed */
        atomic_bool is_closed;
        atomic_bool has_stopped;
    } inbox;
    lw_output *_Atomic outputs; /* a list that only grows, under the mutex */

    lw_mutex mutex; /* protects all that follows, and each deployment's active version */
    lw_condition commit_finished;
    lw_record_batch *pending_batches; /* the list for the next commit */
    bool is_committing;
    lw_component_health *components;
    size_t component_count;
    size_t component_capacity;
    lw_status exit_status;
    lw_error exit_reason;
    lw_thread retraining_thread;
    bool has_retraining_thread;          /* one that was not joined yet */
    lw_deployment *retrained_deployment; /* of the latest retraining; may be NULL */
    lw_retraining_progress retraining_progress;
};
