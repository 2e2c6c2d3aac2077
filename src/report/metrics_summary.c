/* Text summaries of classification, regression and forecast metrics. */
#include "report/report.h"
#include "report/text_table.h"

enum { MAX_LISTED_STEPS = 12 };

/* Returns a bound of a confidence interval, in percent: 0 selects the lower and 1 the upper. */
static double get_percent_bound(const json_t *interval, size_t bound_index) {
    return 100 * json_number_value(json_array_get(interval, bound_index));
}

/* The predicted classes are numbered in the header, so that long class names fit. */
static void render_confusion_matrix(const json_t *metrics, lw_buffer *text) {
    const json_t *classes = json_object_get(metrics, "classes");
    const char *conforming_class = json_string_value(json_object_get(metrics, "ok"));
    size_t trained_class_count =
        json_array_size(json_object_get(json_array_get(classes, 0), "predicted"));
    lw_append_line(text, "Confusion matrix:");
    lw_text_table table = {.left_aligned_count = 1};
    lw_text_table_add_cells(&table, "|true class|examples|recall");
    if (conforming_class)
        lw_text_table_add_cell(&table, "predicted %s", conforming_class);
    for (size_t i = 0; i < trained_class_count; i++)
        lw_text_table_add_cell(&table, i ? "%zu" : "  as class %zu", i + 1);
    lw_text_table_end_row(&table);
    for (size_t label = 0; label < json_array_size(classes); label++) {
        const json_t *row = json_array_get(classes, label);
        const json_t *counts = json_object_get(row, "predicted");
        lw_text_table_add_cell(&table, label < trained_class_count ? "%zu" : "new", label + 1);
        lw_text_table_add_cell(&table, "%s", lw_json_get_string(row, "name"));
        lw_text_table_add_cell(&table, "%zu", lw_json_get_size(row, "examples"));
        lw_text_table_add_value(&table, LW_FORMAT_PERCENT, json_object_get(row, "accuracy"));
        if (conforming_class)
            lw_text_table_add_value(&table, LW_FORMAT_PERCENT,
                                    json_object_get(row, "passed_as_ok"));
        for (size_t i = 0; i < trained_class_count; i++)
            lw_text_table_add_cell(&table, "%.0f", json_number_value(json_array_get(counts, i)));
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

static void render_alarm_metrics(const json_t *metrics, lw_buffer *text) {
    static const lw_text_column zone_columns[] = {
        {"horizon", "horizon", LW_FORMAT_INTEGER},
        {"in alarm zone", "zone", LW_FORMAT_INTEGER},
        {"within 4%", "accuracy", LW_FORMAT_PERCENT},
        {"overestimated", "overstated", LW_FORMAT_INTEGER},
        {"underestimated", "understated", LW_FORMAT_INTEGER},
        {0}};
    static const lw_text_column alarm_columns[] = {
        {"horizon", "horizon", LW_FORMAT_INTEGER},
        {"true alarms", "caught", LW_FORMAT_INTEGER},
        {"false alarms", "false", LW_FORMAT_INTEGER},
        {"missed alarms", "missed", LW_FORMAT_INTEGER},
        {"crossings", "crossings", LW_FORMAT_INTEGER},
        {"lead time (steps)", "warning", LW_FORMAT_TWO_DECIMALS},
        {0}};
    const json_t *limits = json_object_get(metrics, "limits");
    if (!limits)
        return;
    lw_buffer_append_string(text, "\n");
    if (json_is_number(json_object_get(limits, "limit")))
        lw_append_line(text, "The %s limit is %g.", lw_json_get_string(limits, "side"),
                       lw_json_get_number(limits, "limit"));
    if (json_is_number(json_object_get(limits, "rate")))
        lw_append_line(text, "The rate limit is %g per step.", lw_json_get_number(limits, "rate"));
    lw_render_object_table(json_object_get(metrics, "alarms"), zone_columns, text);
    lw_render_object_table(json_object_get(metrics, "alarms"), alarm_columns, text);
}

static void render_forecast_metrics(const json_t *metrics, lw_buffer *text) {
    static const lw_text_column columns[] = {{"step", "step", LW_FORMAT_INTEGER},
                                             {"RMSE", "rmse", LW_FORMAT_FOUR_DIGITS},
                                             {"baseline RMSE", "drift", LW_FORMAT_FOUR_DIGITS},
                                             {"max error", "largest", LW_FORMAT_FOUR_DIGITS},
                                             {0}};
    const json_t *steps = json_object_get(metrics, "steps");
    size_t step_count = json_array_size(steps);
    if (!step_count)
        return;
    lw_append_line(text, "The drift baseline (the trend of the last 10 steps) has an RMSE of %.4g.",
                   lw_json_get_number(metrics, "drift"));
    size_t stride = (step_count + MAX_LISTED_STEPS - 1) / MAX_LISTED_STEPS;
    json_auto_t *listed_steps = json_array();
    for (size_t i = 0; step_count > 1 && i < step_count; i++)
        if (!i || i + 1 == step_count || (i + 1) % stride == 0)
            json_array_append(listed_steps, json_array_get(steps, i));
    lw_render_object_table(listed_steps, columns, text);
    render_alarm_metrics(metrics, text);
}

static void render_regression_metrics(const json_t *metrics, lw_buffer *text) {
    static const lw_text_column capability_columns[] = {
        {"reference value", "value", LW_FORMAT_FULL_PRECISION},
        {"examples", "examples", LW_FORMAT_INTEGER},
        {"bias", "bias", LW_FORMAT_FOUR_DIGITS},
        {"std. dev.", "spread", LW_FORMAT_FOUR_DIGITS},
        {"Cg", "cg", LW_FORMAT_TWO_DECIMALS},
        {"Cgk", "cgk", LW_FORMAT_TWO_DECIMALS},
        {0}};
    lw_append_line(text, "RMSE %.4g, mean absolute error %.4g, maximum absolute error %.4g.",
                   lw_json_get_number(metrics, "rmse"), lw_json_get_number(metrics, "mae"),
                   lw_json_get_number(metrics, "largest"));
    if (json_is_number(json_object_get(metrics, "coverage")))
        lw_append_line(text, "Prediction interval coverage: %.0f%%.",
                       100 * lw_json_get_number(metrics, "coverage"));
    if (json_object_get(metrics, "steps") &&
        json_is_number(json_object_get(metrics, "largest_relative")))
        lw_append_line(text, "Maximum relative error: %.2f%%.",
                       100 * lw_json_get_number(metrics, "largest_relative"));
    if (json_object_get(metrics, "spread"))
        lw_append_line(
            text,
            "Target standard deviation: %.4g. Predictions within 5%%: %.1f%%; within 10%%: %.1f%%.",
            lw_json_get_number(metrics, "spread"),
            100 * lw_json_get_number(metrics, "within_5_percent"),
            100 * lw_json_get_number(metrics, "within_10_percent"));
    if (json_is_number(json_object_get(metrics, "within_tolerance")))
        lw_append_line(text, "Within the tolerance: %.1f%%.",
                       100 * lw_json_get_number(metrics, "within_tolerance"));
    render_forecast_metrics(metrics, text);
    const json_t *reference_values = json_object_get(metrics, "values");
    lw_render_object_table(reference_values, capability_columns, text);
    if (json_is_number(json_object_get(metrics, "tolerance")) && !json_array_size(reference_values))
        lw_append_line(text, "Cg and Cgk require repeated measurements of a few reference values.");
}

void lw_render_proportion(const char *label, const json_t *proportion, const char *part_kind,
                          lw_buffer *text) {
    const json_t *interval = json_object_get(proportion, "range");
    if (lw_json_get_size(proportion, "of"))
        lw_append_line(
            text, "%s: %zu of %zu %s parts, %.2f%% (95%% confidence interval: %.2f%% to %.2f%%).",
            label, lw_json_get_size(proportion, "count"), lw_json_get_size(proportion, "of"),
            part_kind, 100 * lw_json_get_number(proportion, "share"),
            get_percent_bound(interval, 0), get_percent_bound(interval, 1));
}

static void render_trade_off(const json_t *points, lw_buffer *text) {
    if (!json_array_size(points))
        return;
    lw_buffer_append_string(text, "\n");
    lw_append_line(text,
                   "Trade-off (predict, evaluate, serve and export accept another --max-escape):");
    lw_text_table table = {0};
    lw_text_table_add_cells(&table, "--max-escape|escapes|false rejects");
    lw_text_table_end_row(&table);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        lw_text_table_add_cell(&table, "%g", lw_json_get_number(point, "max_escape"));
        lw_text_table_add_value(&table, LW_FORMAT_PERCENT,
                                json_object_get(json_object_get(point, "escapes"), "share"));
        lw_text_table_add_value(&table, LW_FORMAT_PERCENT,
                                json_object_get(json_object_get(point, "false_rejects"), "share"));
        lw_text_table_end_row(&table);
    }
    lw_text_table_render(&table, text);
}

static void render_verdict_metrics(const json_t *verdicts, lw_buffer *text) {
    if (!json_is_object(verdicts))
        return;
    const json_t *escapes = json_object_get(verdicts, "escapes");
    const json_t *false_rejects = json_object_get(verdicts, "false_rejects");
    double max_escape_rate = lw_json_get_number(verdicts, "max_escape");
    double reject_rate = lw_json_get_number(false_rejects, "share");
    double threshold = lw_json_get_number(verdicts, "threshold");
    lw_buffer_append_string(text, "\n");
    if (threshold > 0)
        lw_append_line(text, "For an escape rate of at most %g%%, the pass threshold is %.4g.",
                       100 * max_escape_rate, threshold);
    lw_render_proportion("Escapes", escapes, "nonconforming", text);
    lw_render_proportion("False rejects", false_rejects, "conforming", text);
    if (threshold > 0 && reject_rate > 0.2) {
        lw_append_line(
            text, "--max-escape %g cannot be met without rejecting %s conforming parts (%.0f%%).",
            max_escape_rate, reject_rate > 0.5 ? "most" : "many", 100 * reject_rate);
        lw_append_line(text, "Some nonconforming parts have high pass scores: check their labels "
                             "with `linewise audit`, or raise --max-escape.");
    }
    size_t required_count = lw_json_get_size(verdicts, "bad_needed");
    double upper_bound = json_number_value(json_array_get(json_object_get(escapes, "range"), 1));
    if (lw_json_get_size(escapes, "of") < required_count)
        lw_append_line(text,
                       "Too few nonconforming parts to demonstrate an escape rate of %g%%: that "
                       "requires %zu with no escape.",
                       100 * max_escape_rate, required_count);
    else if (!(upper_bound <= max_escape_rate))
        lw_append_line(text, "This sample does not demonstrate an escape rate of %g%%.",
                       100 * max_escape_rate);
}

void lw_render_metrics(const json_t *metrics, lw_buffer *text) {
    if (!json_object_get(metrics, "classes")) {
        render_regression_metrics(metrics, text);
        return;
    }
    const json_t *interval = json_object_get(metrics, "error_range");
    lw_append_line(text, "Error rate: %.1f%% (95%% confidence interval: %.1f%% to %.1f%%).",
                   100 * lw_json_get_number(metrics, "error"), get_percent_bound(interval, 0),
                   get_percent_bound(interval, 1));
    lw_buffer_append_string(text, "\n");
    render_confusion_matrix(metrics, text);
    render_verdict_metrics(json_object_get(metrics, "verdicts"), text);
    render_trade_off(json_object_get(metrics, "trade_off"), text);
}

void lw_render_evaluation_summary(const json_t *document, lw_buffer *text) {
    size_t example_count = lw_json_get_size(document, "examples");
    size_t unpredicted_count = lw_json_get_size(document, "unjudged");
    size_t uncertain_count = lw_json_get_size(document, "unsure");
    lw_append_line(text, "Evaluated %s on %zu example%s.", lw_json_get_string(document, "method"),
                   example_count, lw_get_plural_suffix(example_count));
    if (unpredicted_count)
        lw_append_line(text, "Not predicted: %zu more, which never pass.", unpredicted_count);
    if (uncertain_count)
        lw_append_line(text, "Flagged as unsure, but included in the metrics: %zu.",
                       uncertain_count);
    lw_render_metrics(document, text);
}
