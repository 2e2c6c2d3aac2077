/* The text summary of a model and its validation. */
#include "base/memory.h"
#include "report/report.h"
#include "report/text_table.h"

static void render_training_data(const json_t *document, lw_buffer *text) {
    const json_t *schema = json_object_get(document, "columns");
    const json_t *inputs = json_object_get(schema, "inputs");
    LW_AUTO(lw_buffer_free) lw_buffer input_names = {0};
    for (size_t i = 0; i < json_array_size(inputs); i++)
        lw_buffer_append_list_item(&input_names,
                                   lw_json_get_string(json_array_get(inputs, i), "name"));
    text->failed |= input_names.failed;
    lw_append_line(text, "%s '%s' from %s", lw_json_get_string(document, "job"),
                   lw_json_get_string(schema, "target"), lw_buffer_get_string(&input_names));
    size_t example_count = lw_json_get_size(document, "examples");
    bool is_clustered = json_is_true(json_object_get(document, "clustered"));
    if (lw_json_get_size(schema, "horizon"))
        lw_append_line(text, "Data: %zu windows of up to %zu rows, with a horizon of %zu.",
                       example_count, lw_json_get_size(schema, "window"),
                       lw_json_get_size(schema, "horizon"));
    else if (json_object_get(document, "cases"))
        lw_append_line(text, "Data: %zu cases; families: %zu%s.",
                       lw_json_get_size(document, "cases"),
                       json_array_size(json_object_get(schema, "classes")),
                       is_clustered ? ", found by clustering" : "");
    else if (lw_json_get_size(schema, "longest") == 1)
        lw_append_line(text, "Data: %zu rows.", example_count);
    else
        lw_append_line(text, "Data: %zu curves of %s samples.", example_count,
                       lw_format_length_range(schema).text);
}

static void render_method_details(const json_t *document, lw_buffer *text) {
    static const lw_text_column selection_columns[] = {
        {"top columns", "top", LW_FORMAT_INTEGER},
        {"early-stopping RMSE", "rmse", LW_FORMAT_FOUR_DIGITS},
        {0}};
    const json_t *details = json_object_get(document, "details");
    size_t parameter_count = lw_json_get_size(document, "size");
    size_t epoch_count = lw_json_get_size(details, "epochs");
    bool fits_residual = json_is_true(json_object_get(details, "corrects_ridge"));
    lw_append_line(text, parameter_count ? "Model: %s%s, %zu parameters." : "Model: %s.",
                   lw_json_get_string(document, "method"),
                   fits_residual ? " on the residuals of ridge" : "", parameter_count);
    if (lw_json_get_size(document, "examples_before"))
        lw_append_line(text, "Warm-started from a network trained on %zu examples.",
                       lw_json_get_size(document, "examples_before"));
    if (lw_json_get_size(details, "top"))
        lw_append_line(text, "Inputs: the top %zu columns by grey relational grade.",
                       lw_json_get_size(details, "top"));
    if (lw_json_get_size(details, "stopped_by"))
        lw_append_line(
            text,
            "Trained on %zu examples; early stopping on %zu others selected epoch %zu of %zu.",
            lw_json_get_size(details, "learned_from"), lw_json_get_size(details, "stopped_by"),
            lw_json_get_size(details, "best_epoch"), epoch_count);
    else if (epoch_count)
        lw_append_line(text, "Trained for %zu epoch%s.", epoch_count,
                       lw_get_plural_suffix(epoch_count));
    lw_render_object_table(json_object_get(details, "tops"), selection_columns, text);
}

static void render_candidates(const json_t *document, lw_buffer *text) {
    const json_t *candidates = json_object_get(document, "candidates");
    const json_t *fit_seconds = json_object_get(document, "seconds");
    bool is_regression = json_object_get(json_array_get(candidates, 0), "mae");
    bool has_sizes = json_object_get(json_array_get(candidates, 0), "size");
    lw_text_table table = {0};
    lw_text_table_add_cells(&table,
                            is_regression ? "method|RMSE|MAE|max error" : "method|error rate");
    if (has_sizes)
        lw_text_table_add_cell(&table, "parameters");
    if (fit_seconds)
        lw_text_table_add_cell(&table, "fit time");
    lw_text_table_end_row(&table);
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *candidate = json_array_get(candidates, i);
        const char *method = lw_json_get_string(candidate, "method");
        double weight = lw_json_get_number(candidate, "share");
        lw_text_table_add_cell(&table, "%s", method);
        lw_text_table_add_value(&table, is_regression ? LW_FORMAT_FOUR_DIGITS : LW_FORMAT_PERCENT,
                                json_object_get(candidate, "error"));
        if (is_regression) {
            lw_text_table_add_value(&table, LW_FORMAT_FOUR_DIGITS,
                                    json_object_get(candidate, "mae"));
            lw_text_table_add_value(&table, LW_FORMAT_FOUR_DIGITS,
                                    json_object_get(candidate, "largest"));
        }
        if (has_sizes)
            lw_text_table_add_value(&table, LW_FORMAT_INTEGER, json_object_get(candidate, "size"));
        if (fit_seconds)
            lw_text_table_add_cell(&table, "%.2f s", lw_json_get_number(fit_seconds, method));
        if (weight >= 1)
            lw_text_table_add_cell(&table, "selected");
        else if (weight > 0)
            lw_text_table_add_cell(&table, "ensemble weight %.0f%%", 100 * weight);
        lw_text_table_end_row(&table);
    }
    lw_buffer_append_string(text, "\n");
    lw_text_table_render(&table, text);
}

static void render_search_trials(const json_t *document, lw_buffer *text) {
    const json_t *trials = json_object_get(document, "trials");
    bool has_classes =
        json_array_size(json_object_get(json_object_get(document, "columns"), "classes"));
    const lw_text_column columns[] = {{"hyperparameters", "settings", LW_FORMAT_TEXT},
                                      {"folds", "folds", LW_FORMAT_INTEGER},
                                      {has_classes ? "error rate" : "RMSE", "error",
                                       has_classes ? LW_FORMAT_PERCENT : LW_FORMAT_FOUR_DIGITS},
                                      {0}};
    lw_render_object_table(trials, columns, text);
    if (trials)
        lw_append_line(
            text,
            "The first trial is the best. The search did not use the validation examples below.");
}

static void render_one_class_validation(const json_t *document, lw_buffer *text) {
    lw_append_line(
        text,
        "One-class model: trained on conforming parts only, of which it classifies about "
        "%g%% as unusual.",
        100 * lw_json_get_number(document, "unusual"));
    lw_render_proportion("False rejects in validation, with all checks",
                         json_object_get(document, "false_rejects"), "conforming", text);
    lw_append_line(
        text,
        "The escape rate is unknown until `linewise evaluate` is run on nonconforming parts.");
}

static void render_validation(const json_t *document, lw_buffer *text) {
    static const lw_text_column learning_curve_columns[] = {
        {"training examples", "examples", LW_FORMAT_INTEGER},
        {"error", "error", LW_FORMAT_FOUR_DIGITS},
        {0}};
    const json_t *metrics = json_object_get(document, "validation");
    bool has_model_selection = json_array_size(json_object_get(document, "candidates")) > 1;
    if (has_model_selection)
        render_candidates(document, text);
    const char *group = lw_json_get_string(json_object_get(document, "columns"), "group");
    const char *split = lw_json_get_string(document, "split");
    size_t fold_count = lw_json_get_size(document, "folds");
    size_t example_count = lw_json_get_size(metrics, "examples");
    if (fold_count > 1)
        lw_buffer_append_format(text, "\n%zu-fold cross-validation", fold_count);
    else
        lw_buffer_append_string(text, "\nValidation");
    lw_buffer_append_format(text, " on %zu example%s", example_count,
                            lw_get_plural_suffix(example_count));
    if (*split)
        lw_append_line(text, ", %s.", split);
    else if (*group)
        lw_append_line(text, ", grouped by '%s'.", group);
    else
        lw_append_line(text, ".");
    if (has_model_selection)
        lw_append_line(
            text,
            "The metrics are nested: each fold was predicted by the model selected without it.");
    if (json_object_get(document, "fallback"))
        lw_append_line(
            text,
            "That selection validated significantly worse than %s, so ensemble weight was "
            "shifted to that method.",
            lw_json_get_string(document, "fallback"));
    lw_render_metrics(metrics, text);
    lw_render_object_table(json_object_get(document, "learning_curve"), learning_curve_columns,
                           text);
}

void lw_render_model_summary(const json_t *document, lw_buffer *text) {
    render_training_data(document, text);
    render_method_details(document, text);
    render_search_trials(document, text);
    lw_render_case_base_summary(document, text);
    if (json_object_get(document, "unusual"))
        render_one_class_validation(document, text);
    else if (json_object_get(document, "validation"))
        render_validation(document, text);
    else
        lw_append_line(text, "The model was not validated: run `linewise evaluate` on a test set "
                             "before deploying it.");
    if (json_object_get(document, "warning"))
        lw_append_line(text, "Warning: %s.", lw_json_get_string(document, "warning"));
}
