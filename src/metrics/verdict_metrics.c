#include "metrics/verdict_metrics.h"

lw_verdict_metrics lw_compute_verdict_metrics(lw_evaluation_set set, size_t ok_class) {
    lw_verdict_metrics metrics = {.escapes = {.total = set.invalid_nonconforming_count},
                                  .false_rejects = {.count = set.invalid_conforming_count,
                                                    .total = set.invalid_conforming_count}};
    for (size_t row = 0; row < set.example_indices.count; row++) {
        bool is_conforming = lw_evaluation_set_get_label(set, row) == ok_class;
        lw_proportion *errors = is_conforming ? &metrics.false_rejects : &metrics.escapes;
        errors->total++;
        errors->count += set.passed[row] != is_conforming;
    }
    return metrics;
}

size_t lw_compute_required_sample_size(double max_escape_rate) {
    /* With no escape among n, the upper bound is z^2 / (n + z^2). */
    return (size_t)ceil(3.8415 * (1 - max_escape_rate) / max_escape_rate);
}

json_t *lw_serialize_verdict_metrics(const lw_verdict_metrics *metrics) {
    return json_pack("{sf sf so so}", "threshold", metrics->threshold, "max_escape",
                     metrics->max_escape_rate, "escapes", lw_serialize_proportion(metrics->escapes),
                     "false_rejects", lw_serialize_proportion(metrics->false_rejects));
}
