#include "metrics/classification_metrics.h"

#include "base/memory.h"
#include "inference/pass_score.h"

static size_t get_predicted_class(lw_evaluation_set set, size_t class_count, size_t row) {
    return lw_find_most_probable_class(class_count, set.outputs + row * class_count);
}

lw_proportion lw_count_misclassifications(lw_evaluation_set set, size_t class_count) {
    lw_proportion errors = {.total = set.example_indices.count};
    for (size_t row = 0; row < errors.total; row++)
        errors.count +=
            get_predicted_class(set, class_count, row) != lw_evaluation_set_get_label(set, row);
    return errors;
}

lw_status lw_compute_classification_metrics(const lw_inference_model *model, lw_evaluation_set set,
                                            lw_classification_metrics *metrics, lw_error *error) {
    size_t class_count = model->schema.classes.count;
    *metrics =
        (lw_classification_metrics){.labels = &set.examples->classes,
                                    .class_count = class_count,
                                    .ok_class = model->ok_class,
                                    .confusion_matrix = lw_alloc_zeroed(
                                        set.examples->classes.count, class_count * sizeof(size_t)),
                                    .errors = lw_count_misclassifications(set, class_count),
                                    .has_verdicts = set.passed && model->ok_class != LW_NONE};
    if (!metrics->confusion_matrix)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < set.example_indices.count; row++)
        metrics->confusion_matrix[lw_evaluation_set_get_label(set, row) * class_count +
                                  get_predicted_class(set, class_count, row)]++;
    if (metrics->has_verdicts)
        metrics->verdicts = lw_compute_verdict_metrics(set, model->ok_class);
    return LW_OK;
}

static json_t *serialize_label_metrics(const lw_classification_metrics *metrics, size_t label) {
    const size_t *predicted_counts = metrics->confusion_matrix + label * metrics->class_count;
    size_t example_count = 0;
    json_t *predicted = json_array();
    for (size_t i = 0; i < metrics->class_count; i++) {
        example_count += predicted_counts[i];
        lw_json_append(&predicted, lw_json_create_size(predicted_counts[i]));
    }
    double correct_count = label < metrics->class_count ? (double)predicted_counts[label] : 0;
    bool is_nonconforming = metrics->ok_class != LW_NONE && label != metrics->ok_class;
    double escape_count = is_nonconforming ? (double)predicted_counts[metrics->ok_class] : NAN;
    return json_pack("{ss so so so so}", "name", lw_string_set_get(metrics->labels, label),
                     "examples", lw_json_create_size(example_count), "accuracy",
                     lw_json_create_number(correct_count / (double)example_count), "passed_as_ok",
                     lw_json_create_number(escape_count / (double)example_count), "predicted",
                     predicted);
}

static json_t *serialize_verdicts(const lw_verdict_metrics *verdicts) {
    json_t *object = lw_serialize_verdict_metrics(verdicts);
    lw_json_set(&object, "bad_needed",
                lw_json_create_size(lw_compute_required_sample_size(verdicts->max_escape_rate)));
    return object;
}

json_t *lw_serialize_classification_metrics(const lw_classification_metrics *metrics) {
    json_t *classes = json_array();
    for (size_t label = 0; label < metrics->labels->count; label++)
        lw_json_append(&classes, serialize_label_metrics(metrics, label));
    double error_rate = lw_proportion_get_fraction(metrics->errors);
    const char *ok_name =
        metrics->ok_class == LW_NONE ? NULL : lw_string_set_get(metrics->labels, metrics->ok_class);
    return json_pack("{so so so so so ss? so}", "verdicts",
                     metrics->has_verdicts ? serialize_verdicts(&metrics->verdicts) : json_null(),
                     "examples", lw_json_create_size(metrics->errors.total), "error",
                     lw_json_create_number(error_rate), "error_range",
                     lw_serialize_wilson_interval(metrics->errors), "accuracy",
                     lw_json_create_number(1 - error_rate), "ok", ok_name, "classes", classes);
}

void lw_classification_metrics_free(lw_classification_metrics *metrics) {
    lw_free_pointer(&metrics->confusion_matrix);
}
