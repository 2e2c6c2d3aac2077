#include "model/note.h"

#include "base/text.h"

#include <math.h>

/* No further finding is started with fewer free bytes. */
enum { MIN_FINDING_CAPACITY = 100 };

static void append_format(lw_note *note, const char *format, ...) LW_PRINTF(2, 3);

static void append_format(lw_note *note, const char *format, ...) {
    size_t length = strlen(note->text);
    va_list arguments;
    va_start(arguments, format);
    lw_format_va_list(note->text + length, sizeof note->text - length, format, arguments);
    va_end(arguments);
}

static const char *get_count_suffix(double count) {
    return lw_get_plural_suffix((size_t)count);
}

static void append_missing_value_finding(const lw_schema *schema, const lw_diagnostic *finding,
                                         lw_note *note) {
    const lw_input *input = &schema->inputs[finding->input_index];
    const double *values = finding->values;
    switch (finding->code) {
    case LW_DIAGNOSTIC_NO_SAMPLES:
        append_format(note, "'%s' has no values: every sample is missing", input->name);
        break;
    case LW_DIAGNOSTIC_TOO_MANY_MISSING:
        append_format(note,
                      "'%s' is missing %.0f of %.0f samples, %.0f in a row from sample %.0f, "
                      "too many to interpolate",
                      input->name, values[0], values[1], values[2], values[3] + 1);
        break;
    case LW_DIAGNOSTIC_LONG_GAP:
        append_format(
            note,
            "'%s' has a gap of %.0f sample%s from sample %.0f%s; the maximum in training was %g",
            input->name, values[0], get_count_suffix(values[0]), values[1] + 1,
            schema->kind == LW_INPUT_SERIES ? " of the window" : "", input->max_gap);
        break;
    case LW_DIAGNOSTIC_OVER_RANGE_SAMPLES:
        append_format(note, "'%s' is over range in %.0f sample%s", input->name, values[0],
                      get_count_suffix(values[0]));
        break;
    case LW_DIAGNOSTIC_INTERPOLATED_SAMPLES:
        append_format(note, "interpolated %.0f missing sample%s", values[0],
                      get_count_suffix(values[0]));
        break;
    case LW_DIAGNOSTIC_MISSING_CELL:
        append_format(note, "'%s' is missing", input->name);
        break;
    case LW_DIAGNOSTIC_UNEXPECTED_MISSING_CELL:
        append_format(note, "'%s' is missing, but had no missing values in training", input->name);
        break;
    case LW_DIAGNOSTIC_MISSING_CELLS:
        append_format(note, "%.0f of %zu inputs are missing", values[0], schema->input_count);
        break;
    case LW_DIAGNOSTIC_TOO_FEW_TARGET_VALUES:
        append_format(note, "a forecast requires at least 2 values of '%s' in its window; got %.0f",
                      input->name, values[0]);
        break;
    case LW_DIAGNOSTIC_SPARSE_HISTORY:
        append_format(note, "'%s' is missing %.0f of its last %.0f values", input->name, values[0],
                      values[1]);
        break;
    case LW_DIAGNOSTIC_MISSING_LAST_VALUE:
        append_format(note, "'%s' is missing in the last row, so its previous value is used",
                      input->name);
        break;
    default:
        break;
    }
}

/* Prints as many decimals as separate the value from the range. */
static void append_acceptance_finding(const lw_input *input, const lw_diagnostic *finding,
                                      lw_note *note) {
    double value = finding->values[0];
    size_t statistic = (size_t)finding->values[1];
    const lw_statistic_name *name = lw_get_statistic_name(statistic);
    const lw_acceptance_limit *limit = &input->limits[statistic];
    const char *prefix = finding->values[2] > 1 ? name->prefix : "";
    bool is_below = value < limit->min;
    double distance = is_below ? limit->min - value : value - limit->max;
    double resolution =
        limit->max > limit->min ? fmin(distance, limit->max - limit->min) : distance;
    int decimals = 0;
    while (!name->is_count && resolution * pow(10, decimals) < 10 && decimals < 20)
        decimals++;
    append_format(note, "%s%s%s %.*f is %s %.*f to %.*f, the range of %s", prefix,
                  *prefix ? " " : "", input->name, decimals, value, is_below ? "below" : "above",
                  decimals, limit->min, decimals, limit->max, finding->text);
}

static void append_length_finding(const lw_schema *schema, const lw_diagnostic *finding,
                                  lw_note *note) {
    double length = finding->values[0];
    switch (finding->code) {
    case LW_DIAGNOSTIC_INVALID_LENGTH:
        append_format(note, "each input has %.0f samples; expected %s 1", length,
                      schema->kind == LW_INPUT_ROWS ? "exactly" : "at least");
        break;
    case LW_DIAGNOSTIC_SHORT_CURVE:
        append_format(note, "shorter than any training curve: %.0f sample%s, expected at least %zu",
                      length, get_count_suffix(length), schema->min_length);
        break;
    case LW_DIAGNOSTIC_LONG_CURVE:
        append_format(note,
                      "longer than any training curve: %.0f samples, expected at most %zu, so it "
                      "was truncated",
                      length, schema->max_length);
        break;
    case LW_DIAGNOSTIC_SHORT_HISTORY:
        append_format(note, "only %.0f rows of history; the model's window is %zu", length,
                      schema->window);
        break;
    default:
        break;
    }
}

static void append_value_finding(const lw_schema *schema, const lw_diagnostic *finding,
                                 lw_note *note) {
    const lw_input *input = &schema->inputs[finding->input_index];
    double value = finding->values[0];
    switch (finding->code) {
    case LW_DIAGNOSTIC_OVER_RANGE_CELL:
        append_format(note, "'%s' is over range", input->name);
        break;
    case LW_DIAGNOSTIC_UNKNOWN_CATEGORY:
        append_format(note, "'%s' has a category that is not in the training set", input->name);
        break;
    case LW_DIAGNOSTIC_IMPLAUSIBLE_VALUE:
        append_format(note, "'%s' %s %g, far outside the training range %g to %g", input->name,
                      schema->kind == LW_INPUT_ROWS ? "is" : "reaches", value, input->min,
                      input->max);
        break;
    case LW_DIAGNOSTIC_IMPLAUSIBLE_TARGET:
        append_format(note,
                      "'%s' is %g, and its training range is %g to %g: check the sensor, its sign "
                      "and its unit",
                      input->name, value, input->min, input->max);
        break;
    case LW_DIAGNOSTIC_STUCK_CHANNEL:
        append_format(
            note, "'%s' stays at %g, but was not constant in any training curve: check the sensor",
            input->name, value);
        break;
    case LW_DIAGNOSTIC_FROZEN_TARGET:
        append_format(note, "'%s' is constant for %.0f rows: check the sensor", input->name, value);
        break;
    case LW_DIAGNOSTIC_SATURATED_CHANNEL:
        append_format(
            note, "'%s' is at its minimum or maximum for %.0f samples: the sensor may be saturated",
            input->name, value);
        break;
    case LW_DIAGNOSTIC_INCONSISTENT_CHANNELS:
        append_format(note,
                      "the channels disagree: the consistency residual of '%s' is %.3g times its "
                      "limit; check the sensors",
                      input->name, value);
        break;
    case LW_DIAGNOSTIC_STEP_CHANGE:
        append_format(note,
                      "'%s' changes by %.4g in one step; the maximum in training was %.4g. After a "
                      "repair, omit the earlier rows",
                      input->name, value, input->max_step_change);
        break;
    case LW_DIAGNOSTIC_ACCEPTANCE_LIMIT:
        append_acceptance_finding(input, finding, note);
        break;
    default:
        break;
    }
}

static void append_prediction_finding(const lw_schema *schema, const lw_diagnostic *finding,
                                      lw_note *note) {
    const double *values = finding->values;
    switch (finding->code) {
    case LW_DIAGNOSTIC_OUT_OF_DISTRIBUTION:
        append_format(note,
                      "unlike anything in training: the novelty score is %.1f, and the limit is 1",
                      values[0]);
        break;
    case LW_DIAGNOSTIC_LOW_PASS_SCORE:
        append_format(note, "the pass score %.6g does not exceed the threshold %.6g", values[0],
                      values[1]);
        break;
    case LW_DIAGNOSTIC_WIDE_INTERVAL:
        append_format(note, "an influential input is missing or has an unknown category, so the "
                            "prediction interval is wide");
        break;
    case LW_DIAGNOSTIC_EXTRAPOLATION:
        append_format(note, "the prediction %g is far outside the training range %g to %g",
                      values[0], values[1], values[2]);
        break;
    case LW_DIAGNOSTIC_IMPLAUSIBLE_FORECAST:
        append_format(note,
                      "the forecast changes by %.4g by step %.0f, but the maximum observed change "
                      "of '%s' is %.4g per step",
                      values[0], values[1] + 1, schema->inputs[0].name, values[2]);
        break;
    default:
        break;
    }
}

static void append_alarm_finding(const lw_diagnostic *finding, lw_note *note) {
    const double *values = finding->values;
    switch (finding->code) {
    case LW_DIAGNOSTIC_LIMIT_EXCEEDED:
        append_format(note, "%s the %s limit %g", values[2] > 0 ? "crosses" : "already past",
                      values[1] > 0 ? "upper" : "lower", values[0]);
        if (values[2] > 0)
            append_format(note, " at step %.0f", values[2]);
        break;
    case LW_DIAGNOSTIC_MEASURED_RATE:
        append_format(note, "has just changed by more than the rate limit %g", values[0]);
        break;
    case LW_DIAGNOSTIC_PREDICTED_RATE:
        append_format(note, "changes by more than the rate limit %g at step %.0f", values[0],
                      values[1] + 1);
        break;
    case LW_DIAGNOSTIC_INTERVAL_EXCEEDS_LIMIT:
        append_format(note, "the prediction interval reaches %.6g at step %.0f, past the limit %g",
                      values[0], values[1] + 1, values[2]);
        break;
    case LW_DIAGNOSTIC_ACCELERATION:
        append_format(note,
                      "the recent slope of %.4g per step is steeper than any in training, and "
                      "crosses the limit %g within the horizon",
                      values[0], values[1]);
        break;
    case LW_DIAGNOSTIC_INTERVAL_EXCEEDS_RATE:
        append_format(note, "the change at step %.0f may reach %.4g, above the rate limit %g",
                      values[1] + 1, values[0], values[2]);
        break;
    default:
        break;
    }
}

const char *lw_format_note(const lw_schema *schema, const lw_diagnostics *diagnostics,
                           lw_note *note) {
    note->text[0] = '\0';
    for (size_t index = 0; index < diagnostics->entry_count &&
                           strlen(note->text) + MIN_FINDING_CAPACITY <= sizeof note->text;
         index++) {
        const lw_diagnostic *finding = &diagnostics->entries[index];
        if (index)
            append_format(note, "; ");
        if (finding->code == LW_DIAGNOSTIC_MESSAGE)
            append_format(note, "%s", finding->text);
        /* Each of these ignores the codes of the others. */
        append_missing_value_finding(schema, finding, note);
        append_length_finding(schema, finding, note);
        append_value_finding(schema, finding, note);
        append_prediction_finding(schema, finding, note);
        append_alarm_finding(finding, note);
    }
    return note->text;
}
