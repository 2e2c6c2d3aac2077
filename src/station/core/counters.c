#include "station/core/counters.h"

#include "station/core/station_state.h"

const char *const lw_outcome_names[LW_OUTCOME_COUNT] = {[LW_OUTCOME_PASS] = "pass",
                                                        [LW_OUTCOME_FAIL] = "fail",
                                                        [LW_OUTCOME_UNSURE] = "unsure",
                                                        [LW_OUTCOME_NO_VERDICT] = "answered",
                                                        [LW_OUTCOME_NOT_PREDICTED] = "unjudged",
                                                        [LW_OUTCOME_DUPLICATE] = "repeat"};
const double lw_latency_bounds[LW_LATENCY_BOUND_COUNT] = {0.001, 0.002, 0.005, 0.01,
                                                          0.02,  0.05,  0.2,   1};

static const struct {
    lw_metric_spec spec;
    size_t (*count_messages)(lw_store *store);
} queue_metrics[] = {
    {{.name = "inbox_messages", .help = "Acknowledged messages that wait to be predicted."},
     lw_store_count_inbox},
    {{.name = "outbox_messages", .help = "Messages whose verdicts wait to be confirmed."},
     lw_store_count_outbox}};

void lw_count_outcome(lw_station *station, lw_deployment *deployment, lw_record_outcome outcome) {
    (deployment ? deployment->outcome_counts : station->unassigned_counts)[outcome]++;
}

size_t lw_get_outcome_count(const lw_station *station, const lw_deployment *deployment,
                            lw_record_outcome outcome) {
    return (deployment ? deployment->outcome_counts : station->unassigned_counts)[outcome];
}

void lw_record_latency(lw_station *station, double latency_seconds) {
    size_t bucket = 0;
    while (bucket < LW_LATENCY_BOUND_COUNT && latency_seconds > lw_latency_bounds[bucket])
        bucket++;
    station->latency_counts[bucket]++;
    station->total_latency_microseconds += (size_t)(1e6 * latency_seconds);
}

lw_latency_histogram lw_get_latency_histogram(const lw_station *station) {
    lw_latency_histogram histogram = {.total_seconds =
                                          1e-6 * (double)station->total_latency_microseconds};
    for (size_t i = 0; i < LW_COUNT(histogram.counts); i++)
        histogram.counts[i] = station->latency_counts[i];
    return histogram;
}

lw_status lw_register_metric(lw_station *station, const lw_metric_spec *spec, lw_error *error) {
    if (!lw_reserve_capacity(&station->metrics, &station->metric_capacity,
                             station->metric_count + 1, sizeof *station->metrics))
        return lw_fail_out_of_memory(error);
    station->metrics[station->metric_count++] = (lw_metric){.spec = spec};
    return LW_OK;
}

static lw_metric *find_metric(const lw_station *station, const lw_metric_spec *spec) {
    lw_metric *metric = station->metrics;
    while (metric->spec != spec)
        metric++;
    return metric;
}

void lw_increment_counter(lw_station *station, const lw_metric_spec *spec, size_t increment) {
    find_metric(station, spec)->value += increment;
}

void lw_set_gauge(lw_station *station, const lw_metric_spec *spec, size_t value) {
    find_metric(station, spec)->value = value;
}

const lw_metric_spec *lw_read_metric(const lw_station *station, size_t index, size_t *value) {
    if (index < LW_COUNT(queue_metrics)) {
        *value = queue_metrics[index].count_messages(station->view_reader);
        return &queue_metrics[index].spec;
    }
    index -= LW_COUNT(queue_metrics);
    if (index >= station->metric_count)
        return NULL;
    *value = station->metrics[index].value;
    return station->metrics[index].spec;
}
