#include "training/input_checks/input_checks.h"

#include "inference/input_validation.h"
#include "training/input_checks/input_ranges.h"
#include "training/input_type.h"
#include "validation/cross_validation.h"

typedef struct {
    const lw_inference_model *model;
    const lw_training_set *set;
    double novelty_fraction;
    bool *passed;
} check_validation;

lw_status lw_fit_acceptance_limits(const lw_inference_model *model, const lw_training_set *set,
                                   double novelty_fraction, lw_schema *schema, lw_error *error) {
    const lw_input_type *input_type = lw_get_input_type(schema->kind);
    if (novelty_fraction == 0 || !input_type->fit_acceptance_limits)
        return LW_OK;
    return input_type->fit_acceptance_limits(model, set, novelty_fraction, schema, error);
}

static bool passes_input_checks(const lw_schema *schema, const lw_curve *curve) {
    lw_diagnostics diagnostics = {0};
    lw_validate_input(schema, curve, &diagnostics);
    if (diagnostics.validity == LW_VALID)
        lw_check_acceptance_limits(schema, curve, "", &diagnostics);
    return diagnostics.validity == LW_VALID;
}

/* A fold's schema borrows everything from the model's, except its inputs and their limits. */
static void free_fold_schema(lw_schema *schema) {
    for (size_t i = 0; schema->inputs && i < schema->input_count; i++)
        free(schema->inputs[i].limits);
    free(schema->inputs);
}

static lw_status validate_fold(const lw_fold *fold, void *user_data, lw_error *error) {
    const check_validation *validation = user_data;
    const lw_inference_model *model = validation->model;
    LW_AUTO(free_fold_schema) lw_schema schema = model->schema;
    schema.inputs = lw_alloc_zeroed(schema.input_count, sizeof *schema.inputs);
    if (!schema.inputs)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < schema.input_count; i++) {
        schema.inputs[i] = model->schema.inputs[i];
        schema.inputs[i].limits = NULL;
    }
    lw_training_set set = *validation->set;
    set.indices = fold->training_indices;
    LW_TRY(lw_fit_input_ranges(&schema, set.examples, set.indices, error));
    LW_TRY(lw_fit_acceptance_limits(model, &set, validation->novelty_fraction, &schema, error));
    for (size_t i = 0; i < fold->validation_indices.count; i++)
        validation->passed[fold->output_offset + i] = passes_input_checks(
            &schema, &set.examples->curves[fold->validation_indices.indices[i]]);
    return LW_OK;
}

lw_status lw_validate_input_checks(const lw_inference_model *model, const lw_training_set *set,
                                   double novelty_fraction, const lw_folds *folds,
                                   size_t fold_count, bool *passed, lw_error *error) {
    check_validation validation = {
        .model = model, .set = set, .novelty_fraction = novelty_fraction};
    validation.passed = passed;
    lw_fold_limits limits = {.max_fold_count = fold_count, .stage_name = "acceptance limits"};
    return lw_run_cross_validation(folds, limits, validate_fold, &validation, set->context, error);
}

void lw_count_dropped_examples(const lw_inference_model *model, const lw_training_set *training_set,
                               lw_evaluation_set *evaluation_set) {
    const lw_examples *examples = training_set->examples;
    lw_indices indices = training_set->indices;
    double rejected_counts[2] = {0}; /* [is conforming] */
    for (size_t example = 0, row = 0; example < examples->count; example++) {
        if (row < indices.count && indices.indices[row] == example)
            row++;
        else if (lw_example_has_target(examples, example))
            rejected_counts[examples->labels[example] == model->ok_class] +=
                !passes_input_checks(&model->schema, &examples->curves[example]);
    }
    double fraction = (double)evaluation_set->example_indices.count / (double)indices.count;
    evaluation_set->invalid_nonconforming_count = (size_t)round(fraction * rejected_counts[0]);
    evaluation_set->invalid_conforming_count = (size_t)round(fraction * rejected_counts[1]);
}
