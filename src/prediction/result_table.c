#include "prediction/result_table.h"

#include "base/memory.h"
#include "data/table_writer.h"
#include "features/training_set.h"
#include "model/note.h"
#include "prediction/explanation.h"
#include "prediction/output_kind.h"

#include <string.h>

enum { MAX_SUMMARY_ROWS = 300 };

/* The source of one row of the result table. It owns nothing. */
typedef struct {
    const lw_model *model;
    lw_decision_limits limits;
    const lw_curve *curve; /* NULL for an invalid example */
    const lw_answer *answer;
    size_t step; /* the index of the row among those of its example */
} prediction_row;

/* The layout of the result table for one lw_output_kind. */
typedef struct {
    bool has_row_per_output; /* otherwise each example has one row */
    /* Writes the columns between `id` and `verdict`. */
    void (*write_columns)(lw_table_writer *writer, const prediction_row *row);
} table_layout;

/* Returns NAN, which is written as an empty cell, if `values` is NULL. */
static double get_optional_value(const double *values, size_t index) {
    return values ? values[index] : NAN;
}

static void write_class_columns(lw_table_writer *writer, const prediction_row *row) {
    lw_table_writer_add_string(writer, "prediction", row->answer->label);
    for (size_t i = 0; lw_model_class_at(row->model, i); i++)
        lw_table_writer_add_number(writer, "p_", lw_model_class_at(row->model, i),
                                   get_optional_value(row->answer->values, i), 1);
}

static void write_value_columns(lw_table_writer *writer, const prediction_row *row) {
    const lw_answer *answer = row->answer;
    size_t step = row->step;
    double scale = row->model->inference.scale.factor;
    lw_table_writer_add_number(writer, "", "prediction", get_optional_value(answer->values, step),
                               scale);
    lw_table_writer_add_number(writer, "", "lower", get_optional_value(answer->lower, step), scale);
    lw_table_writer_add_number(writer, "", "upper", get_optional_value(answer->upper, step), scale);
}

/* The range of steps_left runs from when the prediction interval first reaches the limit to when
 * all of it has crossed. */
static void write_alarm_columns(lw_table_writer *writer, lw_decision_limits limits,
                                const lw_answer *answer, double current_value, size_t step) {
    static const char *const names[] = {"steps_left", "steps_left_least", "steps_left_most"};
    const double *values = answer->values;
    lw_table_writer_add_string(
        writer, "alarm",
        values ? lw_get_alarm_cause(limits, step ? values[step - 1] : current_value, values[step])
               : "");
    if (isnan(limits.level))
        return;
    const double *trajectories[] = {values, limits.side > 0 ? answer->upper : answer->lower,
                                    limits.side > 0 ? answer->lower : answer->upper};
    for (size_t i = 0; i < LW_COUNT(names); i++)
        lw_table_writer_add_number(
            writer, "", names[i],
            lw_count_steps_to_limit(limits, current_value, trajectories[i], answer->count), 1);
}

static void write_forecast_columns(lw_table_writer *writer, const prediction_row *row) {
    lw_table_writer_add_number(writer, "", "step", (double)row->step + 1, 1);
    write_value_columns(writer, row);
    if (!lw_has_alarm_limits(row->limits))
        return;
    double current_value =
        row->curve ? lw_inference_get_output_offset(&row->model->inference, row->curve) : NAN;
    write_alarm_columns(writer, row->limits, row->answer, current_value, row->step);
}

static const table_layout *get_table_layout(const lw_schema *schema) {
    static const table_layout layouts[] = {
        [LW_OUTPUT_CLASS] = {.write_columns = write_class_columns},
        [LW_OUTPUT_VALUE] = {.write_columns = write_value_columns},
        [LW_OUTPUT_FORECAST] = {.has_row_per_output = true,
                                .write_columns = write_forecast_columns},
    };
    _Static_assert(LW_COUNT(layouts) == LW_OUTPUT_KIND_COUNT, "expected one per lw_output_kind");
    return &layouts[lw_get_output_kind(schema)];
}

static size_t count_rows_per_example(const lw_schema *schema) {
    return get_table_layout(schema)->has_row_per_output ? lw_schema_get_output_count(schema) : 1;
}

lw_status lw_build_prediction_table(const lw_model *model, const lw_prediction_batch *batch,
                                    const lw_prediction_config *config, const lw_context *context,
                                    lw_table *table, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    const lw_examples *examples = &batch->examples;
    LW_AUTO(lw_explanations_free) lw_explanations explanations = {0};
    if (config->adds_explanations)
        LW_TRY(lw_compute_explanations(model, lw_select_curves(examples, batch->predicted_indices),
                                       context, &explanations, error));
    LW_OWNED double *values =
        lw_alloc_zeroed(lw_schema_get_output_count(schema), LW_VALUES_PER_OUTPUT * sizeof *values);
    lw_table_writer writer = {.table = table, .failed = !values};
    for (size_t i = 0, prediction_index = 0; !writer.failed && i < examples->count; i++) {
        lw_diagnostics diagnostics;
        lw_answer answer = lw_prediction_batch_postprocess(model, batch, i, prediction_index,
                                                           &diagnostics, values);
        bool is_predicted = diagnostics.validity != LW_INVALID;
        lw_note note;
        lw_format_note(schema, &diagnostics, &note);
        prediction_row row = {.model = model,
                              .limits = batch->limits,
                              .curve = is_predicted ? &examples->curves[i] : NULL,
                              .answer = &answer};
        for (; row.step < count_rows_per_example(schema); row.step++) {
            lw_table_writer_begin_row(&writer);
            lw_table_writer_add_string(&writer, "id", lw_string_set_get(&examples->ids, i));
            get_table_layout(schema)->write_columns(&writer, &row);
            lw_table_writer_add_string(&writer, "verdict", answer.verdict);
            lw_table_writer_add_string(&writer, "note", note.text);
            if (explanations.weights)
                lw_write_explanation(&writer, &explanations,
                                     is_predicted ? prediction_index : LW_NONE);
        }
        prediction_index += is_predicted;
    }
    return writer.failed ? lw_fail_out_of_memory(error) : LW_OK;
}

/* Counts the verdicts of the flagged rows, or of the others, and lists those rows while there is
 * capacity. An example with no verdict counts as "predicted". */
static void collect_summary_rows(const lw_table *table, size_t rows_per_example,
                                 bool selects_flagged, json_t **verdict_counts, json_t **rows) {
    const lw_column *verdicts = lw_table_find_column(table, "verdict");
    for (size_t row = 0; row < table->row_count; row++) {
        size_t string_index = lw_cell_get_string_index(verdicts->cells[row]);
        const char *verdict = string_index == LW_NONE
                                  ? "predicted"
                                  : lw_string_set_get(&verdicts->strings, string_index);
        bool is_flagged = string_index != LW_NONE && strcmp(verdict, "pass") != 0;
        if (is_flagged != selects_flagged)
            continue;
        if (row % rows_per_example == 0)
            lw_json_set(verdict_counts, verdict,
                        lw_json_create_size(lw_json_get_size(*verdict_counts, verdict) + 1));
        if (json_array_size(*rows) < MAX_SUMMARY_ROWS)
            lw_json_append(rows, lw_row_to_json(table, row));
    }
}

json_t *lw_summarize_prediction_table(const lw_model *model, const lw_table *table,
                                      size_t example_count) {
    size_t rows_per_example = count_rows_per_example(&model->inference.schema);
    json_t *verdict_counts = json_object();
    json_t *rows = json_array();
    collect_summary_rows(table, rows_per_example, true, &verdict_counts, &rows);
    collect_summary_rows(table, rows_per_example, false, &verdict_counts, &rows);
    return json_pack("{ss so so so so}", "job", model->job, "examples",
                     lw_json_create_size(example_count), "verdicts", verdict_counts, "row_count",
                     lw_json_create_size(table->row_count), "rows", rows);
}
