/* The counters and gauges that /status and /metrics report. They start at 0 with each run. */
#pragma once

#include "station/core/station.h"

/* What became of a record. The first three are verdicts. */
typedef enum {
    LW_OUTCOME_PASS,
    LW_OUTCOME_FAIL,
    LW_OUTCOME_UNSURE,
    LW_OUTCOME_NO_VERDICT, /* predicted, by a model that gives no verdict */
    LW_OUTCOME_NOT_PREDICTED,
    LW_OUTCOME_DUPLICATE,
    LW_OUTCOME_COUNT
} lw_record_outcome;

/* The outcomes' names in JSON and in metrics. */
extern const char *const lw_outcome_names[LW_OUTCOME_COUNT];

/* The inclusive upper bounds of the latency histogram's buckets, in seconds. */
enum { LW_LATENCY_BOUND_COUNT = 8 };
extern const double lw_latency_bounds[LW_LATENCY_BOUND_COUNT];

/* The time from each message's arrival to its commit. */
typedef struct {
    size_t counts[LW_LATENCY_BOUND_COUNT + 1]; /* not cumulative; the last has no upper bound */
    double total_seconds;
} lw_latency_histogram;

typedef struct lw_deployment lw_deployment;

/* Counts one record of `deployment`, which is NULL for a recipe with no model. */
void lw_count_outcome(lw_station *station, lw_deployment *deployment, lw_record_outcome outcome);
/* Returns the number of such records. */
size_t lw_get_outcome_count(const lw_station *station, const lw_deployment *deployment,
                            lw_record_outcome outcome);
/* Adds one message to the latency histogram. */
void lw_record_latency(lw_station *station, double latency_seconds);
/* Returns a snapshot of the latency histogram. */
lw_latency_histogram lw_get_latency_histogram(const lw_station *station);

/* A metric with no labels. It is identified by the address of its spec. */
typedef struct {
    const char *name; /* its key in /status; /metrics adds "linewise_" and a counter's "_total" */
    const char *help;
    bool is_counter; /* otherwise it is a gauge */
} lw_metric_spec;

/* Adds a metric, at start-up. */
lw_status lw_register_metric(lw_station *station, const lw_metric_spec *spec, lw_error *error);
/* Adds `increment` to a registered counter. */
void lw_increment_counter(lw_station *station, const lw_metric_spec *spec, size_t increment);
/* Sets a registered gauge. */
void lw_set_gauge(lw_station *station, const lw_metric_spec *spec, size_t value);
/* Returns the metric at `index` and writes its `value`; NULL past the last. The sizes of the inbox
 * and the outbox precede the registered metrics. Requires a transaction of LW_VIEW_CONNECTION. */
const lw_metric_spec *lw_read_metric(const lw_station *station, size_t index, size_t *value);
