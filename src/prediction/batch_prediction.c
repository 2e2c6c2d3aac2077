#include "prediction/batch_prediction.h"

#include "base/memory.h"
#include "data/series.h"
#include "features/training_set.h"
#include "model/note.h"
#include "readers/dataset.h"
#include "training/input_type.h"

#include <string.h>

/* The most examples that are named in notes of one kind. */
enum { MAX_NAMED_EXAMPLES = 5 };

static const lw_option_spec specs[] = {
    {.info = {"explain", NULL,
              "add the importance of each input, and of the curve's segments or the past steps",
              LW_FOR_PREDICT | LW_FOR_SERVE},
     .type = LW_OPTION_FLAG,
     .jobs = LW_GRAPH_JOBS,
     .field_offset = offsetof(lw_prediction_config, adds_explanations)}};
static const lw_option_subgroup subgroups[] = {
    {&lw_decision_options, offsetof(lw_prediction_config, decision)}};
const lw_option_group lw_prediction_options = {
    .config_size = sizeof(lw_prediction_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};

lw_status lw_resolve_column_roles(const lw_model *model, const lw_role_config *config,
                                  lw_schema *roles, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    *roles = (lw_schema){.kind = schema->kind,
                         .is_case_base = schema->is_case_base,
                         .has_classes = schema->has_classes};
    return lw_schema_set_roles(roles, config, schema, error);
}

static lw_status read_targets(const lw_schema *schema, const lw_prediction_source *source,
                              lw_dataset *dataset, lw_schema *roles, lw_examples *examples,
                              lw_error *error) {
    if (!lw_table_find_column(&dataset->table, roles->target)) {
        /* A one-class model had no target column, so the labels are in the default one. */
        if (schema->is_one_class && !source->read_config.roles.target)
            lw_free_pointer(&roles->target);
        if (!schema->is_one_class && source->target_policy == LW_TARGETS_OPTIONAL)
            return LW_OK;
    }
    const lw_column *target;
    LW_TRY(lw_dataset_get_target(dataset, roles, schema, &target, error));
    LW_TRY(lw_examples_read_targets(examples, &dataset->grouping, schema, target, NULL, error));
    return schema->is_one_class
               ? lw_examples_map_to_one_class(examples, schema, source->conforming_label, error)
               : LW_OK;
}

static lw_status read_examples(const lw_model *model, const lw_prediction_source *source,
                               const lw_context *context, lw_examples *examples, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    LW_AUTO(lw_schema_free) lw_schema roles = {0};
    LW_AUTO(lw_dataset_free)
    lw_dataset dataset = {.needs_targets = source->target_policy == LW_TARGETS_REQUIRED};
    LW_TRY(lw_resolve_column_roles(model, &source->read_config.roles, &roles, error));
    LW_TRY(lw_dataset_read(&dataset, source->path, &roles, schema, &source->read_config, context,
                           error));
    LW_TRY(lw_examples_extract(examples, &dataset.grouping, schema, error));
    if (source->target_policy == LW_TARGETS_IGNORED)
        return LW_OK;
    return read_targets(schema, source, &dataset, &roles, examples, error);
}

void lw_validate_example(const lw_model *model, const lw_examples *examples, size_t example_index,
                         lw_diagnostics *diagnostics) {
    *diagnostics = (lw_diagnostics){0};
    if (examples->read_errors[example_index])
        lw_diagnostics_add_message(diagnostics, LW_INVALID, examples->read_errors[example_index]);
    else
        lw_validate_input(&model->inference.schema, &examples->curves[example_index], diagnostics);
}

lw_answer lw_prediction_batch_postprocess(const lw_model *model, const lw_prediction_batch *batch,
                                          size_t example_index, size_t prediction_index,
                                          lw_diagnostics *diagnostics, double *values) {
    lw_validate_example(model, &batch->examples, example_index, diagnostics);
    if (diagnostics->validity == LW_INVALID)
        return (lw_answer){.verdict = "unsure"};
    return lw_postprocess_output(&model->inference, batch->limits,
                                 &batch->examples.curves[example_index], diagnostics,
                                 lw_prediction_batch_get_output(batch, prediction_index), values);
}

static void record_invalid_example(lw_prediction_batch *batch, size_t example_index,
                                   const char *reason, const lw_context *context) {
    if (batch->unpredicted_count++ < MAX_NAMED_EXAMPLES)
        lw_log_note(context, "cannot predict '%s': %s",
                    lw_string_set_get(&batch->examples.ids, example_index), reason);
}

/* Reduces batch->predicted_indices to the valid examples that have any required target. */
static void select_valid_examples(const lw_model *model, lw_target_policy target_policy,
                                  const lw_context *context, lw_prediction_batch *batch) {
    const lw_examples *examples = &batch->examples;
    size_t interpolated_count = 0;
    size_t unlabeled_count = 0;
    batch->predicted_indices.count = 0;
    for (size_t i = 0; i < examples->count; i++) {
        lw_diagnostics diagnostics;
        lw_validate_example(model, examples, i, &diagnostics);
        if (diagnostics.validity == LW_INVALID) {
            if (examples->labels && lw_example_has_target(examples, i)) {
                bool is_conforming = examples->labels[i] == model->inference.ok_class;
                batch->invalid_conforming_count += is_conforming;
                batch->invalid_nonconforming_count += !is_conforming;
            }
            lw_note note;
            record_invalid_example(
                batch, i, lw_format_note(&model->inference.schema, &diagnostics, &note), context);
        } else if (target_policy == LW_TARGETS_REQUIRED && !lw_example_has_target(examples, i)) {
            unlabeled_count++;
        } else {
            batch->predicted_indices.indices[batch->predicted_indices.count++] = i;
            interpolated_count += diagnostics.interpolated_count;
        }
    }
    if (batch->unpredicted_count > MAX_NAMED_EXAMPLES)
        lw_log_note(context, "cannot predict %zu of %zu examples in total",
                    batch->unpredicted_count, examples->count);
    if (unlabeled_count)
        lw_log_note(context, "skipped %zu example%s with no target", unlabeled_count,
                    lw_get_plural_suffix(unlabeled_count));
    if (interpolated_count)
        lw_log_note(context, "interpolated %zu missing sample%s in short gaps", interpolated_count,
                    lw_get_plural_suffix(interpolated_count));
}

static lw_status compute_verdicts(const lw_model *model, const lw_context *context,
                                  lw_prediction_batch *batch, lw_error *error) {
    const lw_inference_model *inference = &model->inference;
    size_t prediction_count = batch->predicted_indices.count;
    LW_OWNED double *values =
        lw_alloc_zeroed(batch->output_width, LW_VALUES_PER_OUTPUT * sizeof *values);
    batch->passed = lw_alloc_zeroed(prediction_count, sizeof *batch->passed);
    batch->pass_scores = lw_alloc_zeroed(prediction_count, sizeof *batch->pass_scores);
    if (!values || !batch->passed || !batch->pass_scores)
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < prediction_count; i++) {
        size_t example_index = batch->predicted_indices.indices[i];
        lw_diagnostics diagnostics;
        lw_answer answer =
            lw_prediction_batch_postprocess(model, batch, example_index, i, &diagnostics, values);
        const float *output = lw_prediction_batch_get_output(batch, i);
        if (inference->ok_class != LW_NONE && diagnostics.validity == LW_VALID)
            batch->pass_scores[i] =
                lw_compute_pass_score(inference, output, lw_get_novelty_score(inference, output));
        batch->passed[i] = strcmp(answer.verdict, "pass") == 0;
        lw_note note;
        if (strcmp(answer.verdict, "unsure") == 0 && batch->uncertain_count++ < MAX_NAMED_EXAMPLES)
            lw_log_note(context, "unsure of '%s': %s",
                        lw_string_set_get(&batch->examples.ids, example_index),
                        lw_format_note(&inference->schema, &diagnostics, &note));
    }
    if (batch->uncertain_count > MAX_NAMED_EXAMPLES)
        lw_log_note(context, "unsure of %zu of %zu examples in total", batch->uncertain_count,
                    batch->examples.count);
    return LW_OK;
}

/* Replaces each series in batch->examples with all its windows. */
static lw_status prepare_backtest(const lw_model *model, const lw_context *context,
                                  lw_prediction_batch *batch, lw_error *error) {
    for (size_t i = 0; i < batch->examples.count; i++)
        if (batch->examples.read_errors[i])
            record_invalid_example(batch, i, batch->examples.read_errors[i], context);
    return lw_extract_windows(&batch->examples, &model->inference.schema, false, error);
}

lw_status lw_predict_examples(const lw_model *model, const lw_prediction_config *config,
                              lw_target_policy target_policy, const lw_context *context,
                              lw_prediction_batch *batch, lw_error *error) {
    const lw_examples *examples = &batch->examples;
    const lw_decision_config *decision = &config->decision;
    LW_TRY(lw_validate_decision_limits(model, decision, error));
    batch->limits = lw_resolve_decision_limits(model, decision);
    bool is_backtest = target_policy != LW_TARGETS_IGNORED &&
                       lw_get_input_type(model->inference.schema.kind)->is_windowed;
    if (is_backtest)
        LW_TRY(prepare_backtest(model, context, batch, error));
    LW_TRY(lw_indices_init_range(&batch->predicted_indices, examples->count, error));
    batch->output_width = lw_inference_get_output_width(&model->inference);
    batch->outputs = lw_alloc_zeroed(examples->count, batch->output_width * sizeof *batch->outputs);
    if (!batch->outputs)
        return lw_fail_out_of_memory(error);
    if (!is_backtest)
        select_valid_examples(model, target_policy, context, batch);
    LW_TRY(lw_model_compute_outputs(model, lw_select_curves(examples, batch->predicted_indices),
                                    context, "predicting", batch->outputs, error));
    if (is_backtest)
        return LW_OK;
    if (!isnan(decision->limit) && decision->limit_side == LW_LIMIT_SIDE_UNSPECIFIED)
        lw_log_note(context, "--limit %g is treated as %s limit; --limit-side overrides that",
                    batch->limits.level, batch->limits.side > 0 ? "an upper" : "a lower");
    return compute_verdicts(model, context, batch, error);
}

lw_status lw_predict_dataset(const lw_model *model, const lw_prediction_source *source,
                             const lw_prediction_config *config, const lw_context *context,
                             lw_prediction_batch *batch, lw_error *error) {
    LW_TRY(read_examples(model, source, context, &batch->examples, error));
    return lw_predict_examples(model, config, source->target_policy, context, batch, error);
}

lw_evaluation_set lw_prediction_batch_to_evaluation_set(const lw_model *model,
                                                        lw_prediction_batch *batch) {
    size_t output_count = lw_schema_get_output_count(&model->inference.schema);
    for (size_t i = 0; i < batch->predicted_indices.count; i++)
        memmove(batch->outputs + i * output_count, lw_prediction_batch_get_output(batch, i),
                output_count * sizeof *batch->outputs);
    batch->output_width = output_count;
    return (lw_evaluation_set){.examples = &batch->examples,
                               .example_indices = batch->predicted_indices,
                               .outputs = batch->outputs,
                               .passed = batch->passed,
                               .pass_scores = batch->pass_scores,
                               .invalid_conforming_count = batch->invalid_conforming_count,
                               .invalid_nonconforming_count = batch->invalid_nonconforming_count};
}

void lw_prediction_batch_free(lw_prediction_batch *batch) {
    lw_examples_free(&batch->examples);
    lw_indices_free(&batch->predicted_indices);
    free(batch->outputs);
    free(batch->passed);
    free(batch->pass_scores);
}
