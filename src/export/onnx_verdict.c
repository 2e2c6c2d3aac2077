/* The ONNX translation of inference/input_validation.c and inference/postprocessing.c.
 * `make check-exports` compares it with them on corrupted inputs.
 *
 * A condition is a boolean tensor whose first axis is the batch. The doubles `invalid` and
 * `suspect`, shaped [batch], count the conditions that hold. A statistic is [batch][channels]. */
#include "export/onnx_operators.h"
#include "inference/channel_consistency.h"
#include "inference/postprocessing.h"

#define DOUBLE ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE

static void add_condition(lw_onnx_builder *builder, const char *counter, const char *condition) {
    lw_onnx_add_formulas(builder, "%s = %s + ReduceSum<keepdims=0>(Flatten(Double(%s)), [1]);",
                         counter, counter, condition);
}

/* Defines `name` as `value_count` doubles, and returns them to be filled; NULL after a failure. */
static double *add_constants(lw_onnx_builder *builder, const char *name, size_t value_count) {
    double *values = lw_onnx_allocate(builder, value_count, sizeof *values);
    lw_onnx_add_array(builder, name, DOUBLE, values, value_count);
    return builder->status == LW_OK ? values : NULL;
}

/* Defines these properties of the inputs, each shaped [channels]. */
static void add_input_properties(lw_onnx_builder *builder, const lw_schema *schema) {
    static const char *const names[] = {"is_varying",    "max_gap",       "saturated_fraction",
                                        "plausible_min", "plausible_max", "is_category"};
    for (size_t property = 0; property < LW_COUNT(names); property++) {
        double *values = add_constants(builder, names[property], schema->input_count);
        for (size_t channel = 0; values && channel < schema->input_count; channel++) {
            const lw_input *input = &schema->inputs[channel];
            lw_acceptance_limit plausible = lw_compute_plausible_range(schema, input);
            bool is_varying = input->min < input->max;
            const double properties[] = {
                is_varying,      input->max_gap,  input->saturated_fraction,
                plausible.lower, plausible.upper, input->categories.count != 0};
            values[channel] = properties[property];
        }
    }
    lw_onnx_add_formulas(
        builder, "is_varying = Greater(is_varying, 0.d); is_category = Greater(is_category, 0.d);");
}

/* Defines `name` as the longest run of true values in `mask`, which is shaped as the samples are.
 * The values of one run have the same count of false values before them. */
static void add_longest_run(lw_onnx_builder *builder, const char *name, const char *mask) {
    lw_onnx_add_formulas(
        builder,
        "mask = %s; run = Min(CumSum(Long(Not(mask)), 2), n - 1);"
        "runs = ScatterElements<axis=2, reduction=add>(Float(mask) * 0.f, run, Float(mask));"
        "%s = Double(ReduceMax<axes=[2], keepdims=0>(runs));",
        mask, name);
}

/* Computes the statistics of `interpolated`, as lw_compute_statistics does. Each is named by its
 * key. */
static void add_statistics(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(
        builder,
        "previous_index = Max(t - 1, 0); step = interpolated - Gather<axis=2>(interpolated, "
        "previous_index);"
        "previous_step = Gather<axis=2>(step, previous_index); first = "
        "Gather<axis=2>(interpolated, [0]);"
        "last = Gather<axis=2>(interpolated, [-1]); final = Flatten(last);"
        "length = Double(n) + Double(Less(final, final)); step_count = Double(Max(n - 1, 1));"
        "peak = ReduceMax<axes=[2], keepdims=0>(interpolated);"
        "minimum = ReduceMin<axes=[2], keepdims=0>(interpolated);"
        "v = interpolated - first; offset = ReduceSum<keepdims=0>(v, [2]) / length;"
        "mean = Flatten(first) + offset;"
        "deviation = ReduceSum<keepdims=0>(v * v, [2]) / length - offset * offset;"
        "deviation = Sqrt(Max(deviation, 0.d));"
        "spike = Max(Min(previous_step, Neg(step)), Min(Neg(previous_step), step));"
        "spike = ReduceMax<axes=[2], keepdims=0>(spike);"
        "rise = ReduceMax<axes=[2], keepdims=0>(step);"
        "fall = Neg(ReduceMin<axes=[2], keepdims=0>(step));"
        "roughness = ReduceSum<keepdims=0>(Abs(step), [2]) / step_count;"
        "third = n / 3; is_last = Double(GreaterOrEqual(t, n - third));"
        "weights = is_last * 2.d - Double(GreaterOrEqual(t, n - third * 2));"
        "slope = ReduceSum<keepdims=0>(v * weights, [2]) / Double(Max(third * third, 1));"
        "span = Min(n - 1, %d);"
        "recent_slope = (final - Gather<axis=2>(interpolated, n - 1 - span)) / Double(Max(span, "
        "1));"
        "is_flat = And(Equal(step, 0.d), Greater(t, 0));",
        LW_RECENT_STEP_COUNT);
    add_longest_run(builder, "flat_run", "is_flat");
    add_longest_run(builder, "interior_flat_run",
                    "And(is_flat, Not(Or(Equal(interpolated, first), Equal(interpolated, last))))");
    lw_onnx_add_formulas(builder,
                         "flat_run = flat_run + 1.d; interior_flat_run = interior_flat_run + 1.d;");
}

/* Counts the violations of lw_check_acceptance_limits in `out_of_limits`. */
static void add_acceptance_checks(lw_onnx_builder *builder, const lw_schema *schema) {
    lw_onnx_add_formulas(builder, "slope = Where(Less(n, %zu), $nan.d, slope);", schema->window);
    for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++) {
        double *lower = add_constants(builder, "lower", schema->input_count);
        double *upper = add_constants(builder, "upper", schema->input_count);
        for (size_t channel = 0; lower && upper && channel < schema->input_count; channel++) {
            const lw_acceptance_limit *limits = schema->inputs[channel].limits;
            lower[channel] = limits ? limits[statistic].lower : -INFINITY;
            upper[channel] = limits ? limits[statistic].upper : INFINITY;
        }
        lw_onnx_add_formulas(builder, "v = %s;", lw_get_statistic_name(statistic)->key);
        add_condition(builder, "out_of_limits", "Or(Less(v, lower), Greater(v, upper))");
    }
}

/* Adds the checks that curves and series share, for the samples in `with_gaps`. */
static void add_channel_checks(lw_onnx_builder *builder, const lw_schema *schema) {
    lw_translate_interpolation(builder);
    add_statistics(builder);
    add_acceptance_checks(builder, schema);
    add_longest_run(builder, "longest_gap", "Not(is_valid)");
    lw_onnx_add_formulas(
        builder,
        "missing = ReduceSum<keepdims=0>(Double(Not(is_valid)), [2]);"
        "has_long_gap = Or(Greater(longest_gap, Double(Max(n / %d, %d))),"
        "Greater(missing * %d.d, length));"
        "over_range = ReduceSum<keepdims=0>(Double(GreaterOrEqual(Abs(with_gaps), 1e30.d)), [2]);",
        LW_GAP_LENGTH_DIVISOR, LW_SHORT_GAP_LENGTH, LW_MISSING_COUNT_DIVISOR);
    add_condition(builder, "suspect",
                  "And(is_varying, Or(Greater(over_range, 0.d), Greater(longest_gap, max_gap)))");
    add_condition(builder, "suspect",
                  "Or(Less(minimum, plausible_min), Greater(peak, plausible_max))");
}

static void add_consistency_check(lw_onnx_builder *builder, const lw_schema *schema) {
    size_t channel_count = schema->input_count;
    lw_onnx_add_formulas(builder, "means = ReduceSum<keepdims=0>(Where(is_valid, with_gaps, 0.d), "
                                  "[2]) / (length - missing);");
    for (size_t channel = 0;
         channel_count <= LW_MAX_CONSISTENCY_CHANNELS && channel < channel_count; channel++) {
        const double *coefficients = schema->inputs[channel].consistency_coefficients;
        if (!coefficients)
            continue;
        lw_onnx_add_array(builder, "factors", DOUBLE, coefficients, channel_count);
        lw_onnx_set_number(builder, "constant", coefficients[channel_count]);
        lw_onnx_set_number(builder, "limit", coefficients[channel_count + 1]);
        add_condition(builder, "suspect",
                      "Greater(Abs(ReduceSum(means * factors, [1]) + $constant.d), $limit.d)");
    }
}

static void add_curve_checks(lw_onnx_builder *builder, const lw_schema *schema) {
    lw_onnx_add_formulas(builder, "with_gaps = raw;");
    add_channel_checks(builder, schema);
    add_condition(builder, "invalid", "has_long_gap");
    lw_onnx_set_number(builder, "ratio", schema->has_classes ? INFINITY : LW_SATURATION_RATIO);
    lw_onnx_add_formulas(
        builder,
        "at_peak = ReduceSum<keepdims=0>(Double(Equal(with_gaps, Unsqueeze(peak, [2]))), [2]);"
        "v = ReduceSum<keepdims=0>(Double(Equal(with_gaps, Unsqueeze(minimum, [2]))), [2]);"
        "v = Max(v, at_peak); is_constant = Equal(v, length);"
        "is_saturated = And(GreaterOrEqual(v, %d.d), Greater(v, saturated_fraction * length * "
        "$ratio.d));"
        "is_stuck = Or(And(is_constant, Less(saturated_fraction, 1.d)),"
        "And(Not(is_constant), is_saturated));"
        "is_stuck = And(is_stuck, GreaterOrEqual(n, %d));",
        LW_MIN_SATURATED_COUNT, LW_MIN_FLAT_LENGTH);
    add_condition(builder, "suspect", "And(is_varying, is_stuck)");
    lw_onnx_set_number(builder, "min_length", (double)lw_get_min_length(schema));
    lw_onnx_set_number(builder, "max_length", (double)schema->max_length);
    add_condition(builder, "suspect",
                  "Or(Less(length, $min_length.d), Greater(length, $max_length.d))");
    add_consistency_check(builder, schema);
}

static void add_history_checks(lw_onnx_builder *builder, const lw_schema *schema) {
    lw_onnx_add_formulas(builder, "with_gaps = Slice(raw, [-%zu], [$end], [2]);", schema->window);
    add_channel_checks(builder, schema);
    lw_acceptance_limit sign_limit = lw_compute_sign_limit(&schema->inputs[0]);
    lw_onnx_set_number(builder, "lower", sign_limit.lower);
    lw_onnx_set_number(builder, "upper", sign_limit.upper);
    lw_onnx_set_number(builder, "max_jump", LW_MAX_JUMP_RATIO * schema->inputs[0].max_step_change);
    lw_onnx_set_number(builder, "min_length", (double)lw_get_min_length(schema));
    lw_onnx_add_formulas(
        builder,
        "is_target = Equal(Range(0, %zu, 1), 0); current = Gather<axis=1>(final, [0]);"
        "target = Gather<axis=1>(with_gaps, 0);"
        "jumps = Abs(target - Gather<axis=1>(target, previous_index));",
        schema->input_count);
    add_condition(builder, "invalid", "And(is_target, Less(length - missing, 2.d))");
    add_condition(
        builder, "suspect",
        "And(And(is_varying, has_long_gap), Or(is_target, Greater(missing * 2.d, length)))");
    add_condition(builder, "suspect", "Or(Less(current, $lower.d), Greater(current, $upper.d))");
    add_condition(builder, "suspect", "And(is_target, Not(Gather<axis=2>(is_valid, -1)))");
    add_condition(builder, "suspect", "And(Greater(jumps, $max_jump.d), Less(jumps, 1e30.d))");
    add_condition(builder, "suspect", "Less(length, $min_length.d)");
    lw_onnx_set_number(builder, "max_flat_run", lw_get_default_max_flat_run(schema));
    add_condition(builder, "suspect", "And(is_target, Greater(flat_run, $max_flat_run.d))");
}

static void add_row_checks(lw_onnx_builder *builder, const lw_schema *schema) {
    lw_onnx_set_number(builder, "input_count", (double)schema->input_count);
    lw_onnx_add_formulas(builder, "v = Flatten(raw); is_empty = Not(Less(Abs(v), 1e30.d));"
                                  "missing = ReduceSum(Double(is_empty), [1]);");
    add_condition(builder, "invalid", "Equal(missing, $input_count.d)");
    add_condition(builder, "suspect", "GreaterOrEqual(missing * 2.d, $input_count.d)");
    add_condition(builder, "suspect", "GreaterOrEqual(Abs(v), 1e30.d)");
    add_condition(builder, "suspect", "And(is_empty, And(is_varying, Equal(max_gap, 0.d)))");
    add_condition(builder, "suspect", "And(is_category, Less(v, 0.d))");
    add_condition(builder, "suspect", "Or(Less(v, plausible_min), Greater(v, plausible_max))");
}

static void add_class_verdict(lw_onnx_builder *builder, const lw_inference_model *model,
                              lw_decision_limits limits) {
    lw_onnx_set_number(builder, "threshold", limits.pass_threshold);
    lw_onnx_set_number(builder, "novelty_weight", model->calibration.novelty_weight);
    lw_onnx_set_number(builder, "clear_fail", (double)LW_CLEAR_FAIL_PROBABILITY);
    lw_onnx_add_formulas(
        builder,
        "is_good = Equal(ArgMax<axis=1, keepdims=0>(prediction), %zu);"
        "p = Double(Gather<axis=1>(prediction, %zu));"
        "score = p - $novelty_weight.d * (1.d - p) * Min(novelty_score, 1.d);"
        "out_of_limits = Where(is_good, out_of_limits, 0.d);"
        "verdict = Where(is_good, Where(Greater(score, $threshold.d), $pass, $unsure), $fail);"
        "is_clear_fail = And(Not(is_good), Less(p, $clear_fail.d));",
        model->ok_class, model->ok_class);
}

static void add_value_checks(lw_onnx_builder *builder, const lw_inference_model *model) {
    const lw_target_scale *scale = &model->scale;
    double margin = LW_MAX_EXTRAPOLATION * (scale->max - scale->min);
    lw_onnx_set_number(builder, "lower", scale->min - margin);
    lw_onnx_set_number(builder, "upper", scale->max + margin);
    add_condition(builder, "suspect",
                  "Or(Less(prediction, $lower.d), Greater(prediction, $upper.d))");
    if (!scale->half_widths || model->schema.kind != LW_INPUT_ROWS)
        return;
    lw_onnx_set_number(builder, "half_width", scale->half_widths[0]);
    add_condition(builder, "suspect", "Greater(Sqrt(added_variance), $half_width.d)");
}

static void add_forecast_verdict(lw_onnx_builder *builder, const lw_inference_model *model,
                                 lw_decision_limits limits) {
    size_t horizon = model->schema.horizon;
    lw_onnx_set_number(builder, "max_step_change", model->schema.inputs[0].max_step_change);
    lw_onnx_set_number(builder, "ratio", LW_MAX_FORECAST_STEP_RATIO);
    lw_onnx_add_formulas(builder,
                         "max_step = Max(Gather<axis=1>(Max(rise, fall), [0]), $max_step_change.d);"
                         "max_change = $ratio.d * max_step * Double(Range(1, %zu, 1));",
                         horizon + 1);
    add_condition(builder, "suspect", "Not(LessOrEqual(Abs(prediction - current), max_change))");
    double *margins = add_constants(builder, "margins", horizon);
    if (!margins || !lw_has_alarm_limits(limits))
        return;
    for (size_t step = 0; step < horizon; step++)
        margins[step] = lw_get_forecast_margin(model, step);
    lw_onnx_set_number(builder, "level", limits.level);
    lw_onnx_set_number(builder, "side", limits.side);
    lw_onnx_set_number(builder, "rate", limits.max_step_change);
    lw_onnx_add_formulas(
        builder,
        "target = Gather<axis=1>(full_curve, 0); current = Gather<axis=1>(target, [-1]);"
        "previous = Gather<axis=1>(target, List(Max(T - 2, 0)));"
        "changes = Abs(prediction - Slice(Concat<axis=1>(current, prediction), [0], [-1], [1]));"
        "excess = (prediction - $level.d) * $side.d;"
        "measured = zeros; predicted = zeros; marginal = zeros;");
    add_condition(builder, "measured",
                  "Or(Greater((current - $level.d) * $side.d, 0.d),"
                  "Greater(Abs(current - previous), $rate.d))");
    add_condition(builder, "predicted", "Or(Greater(excess, 0.d), Greater(changes, $rate.d))");
    add_condition(builder, "marginal",
                  "Or(Greater(excess + margins, 0.d),"
                  "Greater(changes + Gather(margins, 0), $rate.d))");
    lw_onnx_set_number(builder, "max_slope", lw_get_max_training_slope(model, limits.side));
    lw_onnx_add_formulas(builder,
                         "approach = Gather<axis=1>(recent_slope, [0]) * $side.d;"
                         "overshoot = (current - $level.d) * $side.d + approach * %zu.d;",
                         horizon);
    add_condition(builder, "marginal",
                  "And(Greater(approach, $max_slope.d), Greater(overshoot, 0.d))");
    lw_onnx_add_formulas(builder,
                         "is_clear_fail = Greater(measured, 0.d);"
                         "verdict = Where(Greater(marginal, 0.d), $unsure, $pass);"
                         "verdict = Where(Greater(measured + predicted, 0.d), $fail, verdict);");
}

void lw_translate_verdict(lw_onnx_builder *builder, const lw_inference_model *model,
                          lw_decision_limits limits) {
    static const char *const verdicts[] = {"", "pass", "fail", "unsure"};
    const lw_schema *schema = &model->schema;
    for (size_t index = 1; index < LW_COUNT(verdicts); index++)
        lw_onnx_set_number(builder, verdicts[index], (double)index);
    lw_onnx_add_strings(builder, "verdicts", verdicts, LW_COUNT(verdicts));
    lw_onnx_add_formulas(
        builder,
        "zeros = Double(ConstantOfShape(batch_size)); invalid = zeros; suspect = zeros;"
        "out_of_limits = zeros; verdict = Long(zeros); is_clear_fail = Less(zeros, zeros);"
        "novelty_score = %s;",
        lw_inference_get_output_width(model) > lw_schema_get_output_count(schema)
            ? "Double(Gather<axis=1>(Flatten(y), -1))"
            : "zeros");
    add_condition(builder, "suspect", "Greater(novelty_score, 1.d)");
    add_input_properties(builder, schema);
    (schema->kind == LW_INPUT_CURVES   ? add_curve_checks
     : schema->kind == LW_INPUT_SERIES ? add_history_checks
                                       : add_row_checks)(builder, schema);
    if (model->ok_class != LW_NONE)
        add_class_verdict(builder, model, limits);
    else if (schema->kind == LW_INPUT_SERIES)
        add_forecast_verdict(builder, model, limits);
    else if (!schema->has_classes)
        add_value_checks(builder, model);
    lw_onnx_add_formulas(
        builder, "is_suspect = And(Greater(suspect + out_of_limits, 0.d), Not(is_clear_fail));"
                 "verdict = Where(Or(is_suspect, Greater(invalid, 0.d)), $unsure, verdict);"
                 "verdict = Gather(verdicts, verdict);");
}
