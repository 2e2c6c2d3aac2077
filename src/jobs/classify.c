/* The classify job: predicts the class of a part from its curve. */
#include "data/classes.h"
#include "training/data_cleaning.h"
#include "training/targets/class_target.h"

#define CANDIDATES(X)                                                                              \
    X(lstm, THOROUGH)                                                                              \
    X(rocket, DEFAULT)                                                                             \
    X(quant, DEFAULT)                                                                              \
    X(limits, BASELINE)                                                                            \
    X(minirocket, ON_REQUEST)                                                                      \
    X(dtw, ON_REQUEST)                                                                             \
    X(lda, ON_REQUEST)
LW_DEFINE_CANDIDATES(candidates, CANDIDATES);

/* A target with more single-example classes than this may be an identifier. */
enum { MAX_SINGLETON_CLASSES = 10 };

static lw_status check_class_sizes(const lw_schema *schema, const lw_examples *examples,
                                   lw_indices indices, const lw_context *context, lw_error *error) {
    size_t initial_class_count = schema->classes.count; /* of a warm start */
    if (initial_class_count && examples->classes.count > initial_class_count)
        return lw_fail(error, LW_BAD_DATA,
                       "the data has the class '%s', but the initial network has no such class",
                       lw_string_set_get(&examples->classes, initial_class_count));
    size_t class_sizes[LW_MAX_CLASSES] = {0};
    for (size_t i = 0; i < indices.count; i++)
        class_sizes[examples->labels[indices.indices[i]]]++;
    size_t singleton_count = 0;
    for (size_t label = 0; label < examples->classes.count; label++)
        singleton_count += class_sizes[label] == 1;
    if (singleton_count > MAX_SINGLETON_CLASSES && 2 * singleton_count > indices.count)
        return lw_fail(error, LW_BAD_DATA,
                       "expected class labels in --target '%s', but %zu of %zu examples have a "
                       "unique value",
                       schema->target, singleton_count, indices.count);
    for (size_t label = 0; label < examples->classes.count; label++) {
        const char *name = lw_string_set_get(&examples->classes, label);
        if (!class_sizes[label] && !initial_class_count)
            return lw_fail(error, LW_BAD_DATA,
                           "the class '%s' has no valid curve; expected at least 1, so correct or "
                           "remove its curves",
                           name);
        if (class_sizes[label] == 1)
            lw_log_note(context,
                        "the class '%s' has one example, which is used for training but cannot be "
                        "validated",
                        name);
    }
    return LW_OK;
}

static lw_status prepare_examples(const lw_train_config *config, lw_model *model,
                                  lw_examples *examples, lw_indices *indices, lw_error *error) {
    lw_schema *schema = &model->inference.schema;
    LW_TRY(lw_filter_examples(config, examples, schema, indices, error));
    if (!schema->is_one_class)
        LW_TRY(check_class_sizes(schema, examples, *indices, config->context, error));
    LW_AUTO(lw_buffer_free) lw_buffer class_names = {0};
    for (size_t label = 0; label < examples->classes.count; label++) {
        const char *name = lw_string_set_get(&examples->classes, label);
        if (lw_string_set_add(&schema->classes, name) == LW_NONE)
            return lw_fail_out_of_memory(error);
        lw_buffer_append_list_item(&class_names, name);
    }
    if (schema->classes.count < 2)
        return lw_fail(error, LW_BAD_DATA,
                       "the target '%s' has only one class, '%s'; expected at least 2. For "
                       "one-class training on conforming parts, specify --target none",
                       schema->target, lw_buffer_get_string(&class_names));
    const char *ok_name = config->evaluation.ok_class_name;
    model->inference.ok_class =
        schema->is_one_class ? 0 : lw_find_conforming_class(&schema->classes, ok_name);
    if (model->inference.ok_class != LW_NONE)
        return LW_OK;
    if (ok_name)
        return lw_fail(error, LW_BAD_CALL, "invalid --ok '%s': expected one of the classes: %s",
                       ok_name, lw_buffer_get_string(&class_names));
    lw_log_note(config->context, "for pass and fail verdicts, name the conforming class with --ok");
    return LW_OK;
}

const lw_job lw_job_classify = {
    .name = "classify",
    .input_kind = LW_INPUT_CURVES,
    .target_type = &lw_class_target,
    .candidates = candidates,
    .serialize_metrics = lw_serialize_class_target_metrics,
    .splitter = &lw_class_splitter,
    .feature_extractor = &lw_curve_feature_extractor,
    .uses_ensemble = true,
    .saves_validated_network = true,
    .prepare_examples = prepare_examples,
};
