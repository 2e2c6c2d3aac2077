#include "training/data_cleaning.h"

#include "data/groups.h"
#include "data/near_duplicates.h"
#include "inference/input_validation.h"
#include "model/note.h"
#include "training/input_checks/input_ranges.h"
#include "training/input_type.h"
#include "training/outliers.h"

/* Fewer curves than MIN_CURVE_COUNT give no reference range, and curves shorter than
 * MIN_CURVE_LENGTH may be constant or equal by chance. */
enum { MAX_NOTE_COUNT = 5, MIN_CURVE_COUNT = 8, MIN_CURVE_LENGTH = 8 };

/* A sample that lies this many reference ranges outside that range is a sentinel value. */
static const double sentinel_margin = 100;

typedef struct {
    const lw_examples *examples;
    const lw_context *context;
    lw_schema *schema;
    lw_indices *indices; /* the examples that remain */
    size_t excluded_count;
} example_filter;

static void exclude_example(example_filter *filter, size_t example, const char *reason) {
    if (filter->excluded_count++ < MAX_NOTE_COUNT)
        lw_log_note(filter->context, "excluded the example '%s': %s",
                    lw_string_set_get(&filter->examples->ids, example), reason);
}

static void include_example(example_filter *filter, size_t example) {
    filter->indices->indices[filter->indices->count++] = example;
}

static lw_status select_complete_examples(example_filter *filter, lw_error *error) {
    const lw_examples *examples = filter->examples;
    bool is_windowed = lw_get_input_type(filter->schema->kind)->is_windowed;
    size_t interpolated_count = 0;
    for (size_t example = 0; example < examples->count; example++) {
        if (examples->read_errors[example])
            return lw_fail(error, LW_BAD_DATA, "%s", examples->read_errors[example]);
        lw_diagnostics diagnostics = {0};
        lw_note note;
        if (!is_windowed)
            lw_check_missing_samples(filter->schema, &examples->curves[example], &diagnostics);
        if (!is_windowed && !lw_example_has_target(examples, example)) {
            exclude_example(filter, example, "it has no target");
        } else if (diagnostics.validity == LW_INVALID) {
            exclude_example(filter, example, lw_format_note(filter->schema, &diagnostics, &note));
        } else {
            include_example(filter, example);
            interpolated_count += diagnostics.interpolated_count;
        }
    }
    if (interpolated_count)
        lw_log_note(filter->context, "interpolated %zu missing sample%s in short gaps",
                    interpolated_count, lw_get_plural_suffix(interpolated_count));
    if (filter->indices->count)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "expected at least 1 complete example, but all %zu lack the target '%s' or have "
                   "too many missing samples",
                   examples->count, filter->schema->target);
}

/* A constant channel can be what characterizes a class, so it is a fault only in regression. */
static bool has_sensor_fault(const lw_schema *schema, const lw_curve *curve, lw_error *reason) {
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        const lw_input *input = &schema->inputs[channel];
        const double *samples = lw_curve_get_channel(curve, channel);
        lw_channel_summary summary = lw_summarize_channel(samples, curve->step_count);
        double margin = sentinel_margin * (input->max - input->min);
        bool is_too_low = summary.min < input->min - margin;
        if (margin > 0 && (is_too_low || summary.max > input->max + margin)) {
            lw_error_set_message(reason, "'%s' reaches %g, but nearly all curves are from %g to %g",
                                 input->name, is_too_low ? summary.min : summary.max, input->min,
                                 input->max);
            return true;
        }
        if (!schema->has_classes &&
            lw_is_channel_stuck(schema, input,
                                lw_count_saturated_samples(&summary, samples, curve->step_count),
                                curve->step_count)) {
            lw_error_set_message(
                reason, "'%s' is stuck at one value, which indicates a failed or saturated sensor",
                input->name);
            return true;
        }
    }
    return false;
}

static lw_status remove_faulty_curves(example_filter *filter, lw_error *error) {
    lw_indices previous = *filter->indices;
    LW_TRY(lw_fit_signal_ranges(filter->schema, filter->examples, previous,
                                fmin(0.98, 1 - 1 / (double)previous.count), error));
    filter->indices->count = 0;
    for (size_t i = 0; i < previous.count; i++) {
        size_t example = previous.indices[i];
        lw_error reason;
        if (has_sensor_fault(filter->schema, &filter->examples->curves[example], &reason))
            exclude_example(filter, example, reason.message);
        else
            include_example(filter, example);
    }
    if (filter->indices->count)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "expected at least 1 valid curve, but all %zu have a channel that is stuck or "
                   "out of range",
                   previous.count);
}

/* A curve that was saved twice would be validated on its own copy. */
static lw_status remove_duplicate_curves(example_filter *filter, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set keys = {0};
    lw_indices previous = *filter->indices;
    filter->indices->count = 0;
    for (size_t i = 0; i < previous.count; i++) {
        size_t example = previous.indices[i];
        lw_example_key key = lw_get_example_key(filter->examples, example);
        size_t key_index = lw_string_set_add_bytes(&keys, (const char *)&key, sizeof key);
        if (key_index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (key_index == filter->indices->count)
            include_example(filter, example);
        else
            exclude_example(filter, example, "it is a duplicate of another curve");
    }
    return LW_OK;
}

static lw_status adjust_groups(lw_examples *examples, const lw_schema *schema, lw_indices indices,
                               const lw_context *context, lw_error *error) {
    if (examples->groups && schema->has_classes && !schema->is_one_class)
        LW_TRY(lw_split_confined_classes(examples, indices, schema->group, context, error));
    size_t duplicate_count;
    LW_TRY(lw_group_near_duplicates(examples, schema, indices, &duplicate_count, error));
    if (duplicate_count && schema->max_length == 1)
        lw_log_note(context,
                    "duplicate rows are assigned to the fold of their original: %zu of %zu",
                    duplicate_count, examples->count);
    return LW_OK;
}

static lw_status check_constant_inputs(const lw_schema *schema, const lw_context *context,
                                       lw_error *error) {
    size_t constant_count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const lw_input *input = &schema->inputs[i];
        if (input->min < input->max)
            continue;
        lw_log_note(context, "the input '%s' is always %g, so the model ignores it", input->name,
                    input->min);
        constant_count++;
    }
    if (constant_count < schema->input_count)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "no input varies: expected at least 1 that does, but all %zu are constant",
                   constant_count);
}

lw_status lw_filter_examples(const lw_train_config *config, lw_examples *examples,
                             lw_schema *schema, lw_indices *indices, lw_error *error) {
    const lw_context *context = config->context;
    const lw_input_type *input_type = lw_get_input_type(schema->kind);
    bool has_validation = config->validation_fraction > 0;
    *indices = (lw_indices){.indices = lw_alloc_zeroed(examples->count, sizeof(size_t))};
    if (!indices->indices)
        return lw_fail_out_of_memory(error);
    example_filter filter = {
        .examples = examples, .context = context, .schema = schema, .indices = indices};
    LW_TRY(lw_remove_outlier_cells(examples, schema, context, error));
    LW_TRY(select_complete_examples(&filter, error));
    lw_fit_length_range(schema, examples, *indices);
    if (input_type->has_signals && schema->min_length >= MIN_CURVE_LENGTH) {
        if (indices->count >= MIN_CURVE_COUNT)
            LW_TRY(remove_faulty_curves(&filter, error));
        if (has_validation)
            LW_TRY(remove_duplicate_curves(&filter, error));
    }
    if (filter.excluded_count > MAX_NOTE_COUNT)
        lw_log_note(context, "excluded %zu of %zu examples in total", filter.excluded_count,
                    examples->count);
    LW_TRY(lw_fit_input_ranges(schema, examples, *indices, error));
    /* lw_extract_windows groups the duplicates among series. */
    if (has_validation && !input_type->is_windowed)
        LW_TRY(adjust_groups(examples, schema, *indices, context, error));
    return check_constant_inputs(schema, context, error);
}
