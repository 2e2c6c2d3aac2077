#include "metrics/gauge_capability.h"

#include "base/memory.h"
#include "data/target_values.h"

static lw_gauge_reference evaluate_reference(const lw_inference_model *model, lw_evaluation_set set,
                                             const size_t *value_ranks, size_t rank,
                                             double tolerance) {
    lw_gauge_reference reference = {0};
    double squared_deviation_sum = 0; /* by Welford's algorithm */
    for (size_t row = 0; row < set.example_indices.count; row++) {
        if (value_ranks[set.example_indices.indices[row]] != rank)
            continue;
        lw_value_pair pair = lw_get_value_pair(model, set, row, 0);
        double residual = pair.predicted - pair.target;
        double deviation = residual - reference.bias;
        reference.value = pair.target;
        reference.bias += deviation / (double)++reference.example_count;
        squared_deviation_sum += deviation * (residual - reference.bias);
    }
    reference.standard_deviation =
        sqrt(squared_deviation_sum / ((double)reference.example_count - 1));
    reference.cg = 0.2 * tolerance / (6 * reference.standard_deviation);
    reference.cgk = (0.1 * tolerance - fabs(reference.bias)) / (3 * reference.standard_deviation);
    return reference;
}

lw_status lw_compute_gauge_study(const lw_inference_model *model, lw_evaluation_set set,
                                 double tolerance, lw_gauge_study *study, lw_error *error) {
    LW_OWNED size_t *value_ranks = NULL;
    size_t value_count;
    LW_TRY(lw_rank_target_values(set.examples, set.example_indices, &value_ranks, &value_count,
                                 error));
    bool has_references =
        value_count <= LW_MAX_GAUGE_REFERENCES && 2 * value_count <= set.example_indices.count;
    study->tolerance = tolerance;
    study->reference_count = has_references ? value_count : 0;
    for (size_t rank = 0; rank < study->reference_count; rank++)
        study->references[rank] = evaluate_reference(model, set, value_ranks, rank, tolerance);
    return LW_OK;
}

void lw_serialize_gauge_study(const lw_gauge_study *study, json_t **object) {
    json_t *references = json_array();
    for (size_t i = 0; i < study->reference_count; i++) {
        const lw_gauge_reference *reference = &study->references[i];
        json_t *item =
            json_pack("{sf so sf so}", "value", reference->value, "examples",
                      lw_json_create_size(reference->example_count), "bias", reference->bias,
                      "spread", lw_json_create_number(reference->standard_deviation));
        if (!isnan(study->tolerance)) {
            lw_json_set(&item, "cg", lw_json_create_number(reference->cg));
            lw_json_set(&item, "cgk", lw_json_create_number(reference->cgk));
        }
        lw_json_append(&references, item);
    }
    lw_json_set(object, "tolerance", lw_json_create_number(study->tolerance));
    lw_json_set(object, "values", references);
}
