#include "station/http/prometheus.h"

#include "data/table.h"
#include "station/core/drift.h"
#include "station/core/health.h"

#include <string.h>

static void append_metadata(lw_buffer *text, const char *name, const char *type, const char *help) {
    lw_buffer_append_format(text, "# HELP linewise_%s %s\n# TYPE linewise_%s %s\n", name, help,
                            name, type);
}

/* Appends a sample's name and its label "recipe", and leaves the label set open. */
static void begin_sample(lw_buffer *text, const char *name, const char *recipe) {
    lw_buffer_append_format(text, "linewise_%s{recipe=\"", name);
    for (; *recipe; recipe++)
        lw_buffer_append_format(text, strchr("\\\"\n", *recipe) ? "\\%c" : "%c",
                                *recipe == '\n' ? 'n' : *recipe);
    lw_buffer_append_string(text, "\"");
}

static void append_outcome_counts(const lw_station *station, lw_buffer *text) {
    append_metadata(text, "records_total", "counter",
                    "Records since the start. The recipe is empty if it has no model.");
    /* The last iteration has no deployment. */
    for (size_t i = 0; i <= lw_get_deployment_count(station); i++) {
        const lw_deployment *deployment = lw_get_deployment(station, i);
        for (lw_record_outcome outcome = 0; outcome < LW_OUTCOME_COUNT; outcome++) {
            begin_sample(text, "records_total", deployment ? deployment->name : "");
            lw_buffer_append_format(text, ",outcome=\"%s\"} %zu\n", lw_outcome_names[outcome],
                                    lw_get_outcome_count(station, deployment, outcome));
        }
    }
}

static void append_latency_histogram(const lw_station *station, lw_buffer *text) {
    append_metadata(text, "answer_seconds", "histogram",
                    "The latency from a message's arrival to its commit.");
    lw_latency_histogram histogram = lw_get_latency_histogram(station);
    size_t cumulative_count = 0;
    for (size_t i = 0; i <= LW_LATENCY_BOUND_COUNT; i++) {
        cumulative_count += histogram.counts[i];
        lw_buffer_append_format(
            text, "linewise_answer_seconds_bucket{le=\"%s\"} %zu\n",
            i < LW_LATENCY_BOUND_COUNT ? lw_format_short_number(lw_latency_bounds[i]).text : "+Inf",
            cumulative_count);
    }
    lw_buffer_append_format(text,
                            "linewise_answer_seconds_sum %.6f\nlinewise_answer_seconds_count %zu\n",
                            histogram.total_seconds, cumulative_count);
}

static void append_health_faults(lw_station *station, lw_buffer *text) {
    append_metadata(text, "trouble", "gauge", "1 while this component has a health fault.");
    const lw_component *component;
    for (size_t i = 0; (component = lw_get_component(station, i)); i++)
        lw_buffer_append_format(text, "linewise_trouble{part=\"%s\"} %d\n", component->name,
                                lw_get_health_fault(station, component, NULL));
}

static void append_deployment_metrics(lw_station *station, lw_store *store, lw_buffer *text) {
    LW_AUTO(lw_buffer_free) lw_buffer drift_text = {0};
    append_metadata(text, "model_version", "gauge", "The active version.");
    append_metadata(&drift_text, "drift", "gauge", "The number of signs of drift in the inputs.");
    lw_deployment *deployment;
    for (size_t i = 0; (deployment = lw_get_deployment(station, i)); i++) {
        LW_AUTO(lw_release_version)
        lw_model_version *version = lw_acquire_version(station, deployment);
        json_auto_t *signs = lw_detect_drift(store, version);
        begin_sample(text, "model_version", deployment->name);
        lw_buffer_append_format(text, "} %lld\n", (long long)version->number);
        begin_sample(&drift_text, "drift", deployment->name);
        lw_buffer_append_format(&drift_text, "} %zu\n", json_array_size(signs));
        text->failed |= !signs || drift_text.failed;
    }
    lw_buffer_append_string(text, lw_buffer_get_string(&drift_text));
}

static void append_connector_metrics(const lw_station *station, lw_buffer *text) {
    const lw_metric_spec *metric;
    size_t value;
    for (size_t i = 0; (metric = lw_read_metric(station, i, &value)); i++) {
        char name[64];
        lw_format_string(name, sizeof name, "%s%s", metric->name,
                         metric->is_counter ? "_total" : "");
        append_metadata(text, name, metric->is_counter ? "counter" : "gauge", metric->help);
        lw_buffer_append_format(text, "linewise_%s %zu\n", name, value);
    }
}

lw_status lw_format_prometheus_metrics(lw_station *station, lw_buffer *text, lw_error *error) {
    append_outcome_counts(station, text);
    append_latency_histogram(station, text);
    append_health_faults(station, text);
    lw_store *store = lw_station_get_store(station, LW_VIEW_CONNECTION);
    lw_store_begin_transaction(store, LW_STORE_READ);
    append_deployment_metrics(station, store, text);
    append_connector_metrics(station, text);
    return lw_store_end_transaction(store, error);
}
