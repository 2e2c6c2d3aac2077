#include "analysis/chart_data.h"

#include "analysis/correlations.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "inference/pass_score.h"
#include "model/model_header.h"
#include "prediction/explanation.h"
#include "prediction/output_kind.h"

enum {
    MAX_PLOTTED_CHANNELS = 6,
    MAX_EXPLAINED_CHANNELS = 12,
    POINTS_PER_CURVE = 110,
    MAX_PLOTTED_CLASSES = 12,
    CURVES_PER_CLASS = 8,
    CONFORMING_CURVE_COUNT = 120,
    MAX_LOW_CONFIDENCE_CURVES = 9,
    THRESHOLD_STEP_COUNT = 80,
    MAX_SCATTER_POINTS = 2000,
    MAX_BACKTEST_CHARTS = 4,
    MAX_FORECAST_CHARTS = 12,
    MAX_HISTORY_STEPS = 300,
    MAX_HEATMAP_STEPS = 100
};

/* A curve is shown as low-confidence if the probability of its label is below this. */
static const double low_confidence_threshold = 0.8;

/* In this file, `row` indexes the outputs and the example indices of an evaluation set. */

/* Classification */

json_t *lw_build_curve_preview(const lw_schema *schema, const lw_curve *curve,
                               size_t max_point_count) {
    json_t *channels = json_array();
    size_t point_count = lw_min(max_point_count, curve->step_count);
    for (size_t channel = 0; channel < lw_min(schema->input_count, MAX_PLOTTED_CHANNELS);
         channel++) {
        const double *samples = lw_curve_get_channel(curve, channel);
        double range = schema->inputs[channel].max - schema->inputs[channel].min;
        json_t *values = json_array();
        double previous = NAN;
        for (size_t point = 0, step = 0; point < point_count; point++) {
            double selected = NAN;
            for (; step < (point + 1) * curve->step_count / point_count; step++)
                if (lw_is_valid_sample(samples[step]) &&
                    !(fabs(samples[step] - previous) <= fabs(selected - previous)))
                    selected = samples[step];
            previous = selected;
            lw_json_append(&values,
                           lw_json_create_number(
                               range > 0 ? lw_round_to_scale(selected, 100 * range) : selected));
        }
        lw_json_append(&channels, values);
    }
    return channels;
}

/* Returns the label or, in a set without labels, the predicted class. */
static size_t get_class_index(const lw_model *model, lw_evaluation_set set, size_t row) {
    size_t class_count = model->inference.schema.classes.count;
    return set.examples->labels
               ? set.examples->labels[set.example_indices.indices[row]]
               : lw_find_most_probable_class(class_count, set.outputs + row * class_count);
}

static json_t *describe_curve(const lw_model *model, lw_evaluation_set set, size_t row) {
    const lw_schema *schema = &model->inference.schema;
    const lw_examples *examples = set.examples;
    size_t example_index = set.example_indices.indices[row];
    const lw_curve *curve = &examples->curves[example_index];
    const float *probabilities = set.outputs + row * schema->classes.count;
    size_t predicted_class = lw_find_most_probable_class(schema->classes.count, probabilities);
    const char *label = examples->labels
                            ? lw_string_set_get(&examples->classes, examples->labels[example_index])
                            : NULL;
    return json_pack("{ss ss? ss sf so so}", "id", lw_string_set_get(&examples->ids, example_index),
                     "label", label, "prediction", lw_model_class_at(model, predicted_class),
                     "probability", (double)probabilities[predicted_class], "steps",
                     lw_json_create_size(curve->step_count), "values",
                     lw_build_curve_preview(schema, curve, POINTS_PER_CURVE));
}

/* Takes a systematic sample of each class. */
static json_t *sample_curves(const lw_model *model, lw_evaluation_set set) {
    size_t class_sizes[MAX_PLOTTED_CLASSES] = {0};
    size_t visited_counts[MAX_PLOTTED_CLASSES] = {0};
    for (size_t row = 0; row < set.example_indices.count; row++) {
        size_t label = get_class_index(model, set, row);
        if (label < MAX_PLOTTED_CLASSES)
            class_sizes[label]++;
    }
    json_t *curves = json_array();
    for (size_t row = 0; row < set.example_indices.count; row++) {
        size_t label = get_class_index(model, set, row);
        size_t sample_size =
            label == model->inference.ok_class ? CONFORMING_CURVE_COUNT : CURVES_PER_CLASS;
        if (label < MAX_PLOTTED_CLASSES &&
            visited_counts[label]++ * sample_size % class_sizes[label] < sample_size)
            lw_json_append(&curves, describe_curve(model, set, row));
    }
    return curves;
}

/* Adds the curves whose own class has the lowest probability, with their explanations. */
static lw_status add_low_confidence_curves(const lw_model *model, lw_evaluation_set set,
                                           const lw_context *context, json_t **charts,
                                           lw_error *error) {
    size_t class_count = model->inference.schema.classes.count;
    size_t row_count = set.example_indices.count;
    LW_OWNED double *confidences = lw_alloc_zeroed(row_count, sizeof *confidences);
    for (size_t row = 0; confidences && row < row_count; row++) {
        size_t label = get_class_index(model, set, row);
        confidences[row] = label < class_count ? set.outputs[row * class_count + label] : 0;
    }
    LW_OWNED size_t *order = confidences ? lw_argsort_values(confidences, row_count) : NULL;
    if (!order)
        return lw_fail_out_of_memory(error);
    size_t example_indices[MAX_LOW_CONFIDENCE_CURVES];
    lw_curve_selection selection = {.curves = set.examples->curves, .indices = example_indices};
    for (size_t i = 0; i < lw_min(MAX_LOW_CONFIDENCE_CURVES, row_count) &&
                       confidences[order[i]] < low_confidence_threshold;
         i++)
        example_indices[selection.count++] = set.example_indices.indices[order[i]];
    LW_AUTO(lw_explanations_free) lw_explanations explanations = {0};
    LW_AUTO(lw_table_free) lw_table table = {0};
    if (model->inference.schema.input_count <= MAX_EXPLAINED_CHANNELS)
        LW_TRY(lw_compute_explanations(model, selection, context, &explanations, error));
    lw_table_writer writer = {.table = &table};
    json_t *curves = json_array();
    for (size_t i = 0; i < selection.count && !writer.failed; i++) {
        lw_table_writer_begin_row(&writer);
        if (explanations.weights)
            lw_write_explanation(&writer, &explanations, i);
        json_t *curve = describe_curve(model, set, order[i]);
        lw_json_set(&curve, "why", writer.failed ? NULL : lw_row_to_json(&table, i));
        lw_json_append(&curves, curve);
    }
    lw_json_set(charts, "doubtful", curves);
    return LW_OK;
}

/* Lists [threshold, escape rate, false reject rate] for thresholds with log odds from -8 to 8. */
static json_t *compute_trade_off(const lw_model *model, lw_evaluation_set set) {
    json_t *points = json_array();
    for (size_t step = 0; step <= THRESHOLD_STEP_COUNT; step++) {
        double threshold = 1 / (1 + exp(8 - 16 * (double)step / THRESHOLD_STEP_COUNT));
        /* [is conforming][passes] */
        double counts[2][2] = {{(double)set.invalid_nonconforming_count},
                               {(double)set.invalid_conforming_count}};
        for (size_t row = 0; row < set.example_indices.count; row++)
            counts[get_class_index(model, set, row) == model->inference.ok_class]
                  [set.pass_scores[row] > threshold]++;
        const double point[] = {threshold, counts[0][1] / (counts[0][0] + counts[0][1]),
                                counts[1][0] / (counts[1][0] + counts[1][1])};
        lw_json_append(&points, lw_json_create_number_array(point, LW_COUNT(point)));
    }
    return points;
}

static lw_status add_classification_charts(const lw_model *model, lw_evaluation_set set,
                                           const lw_chart_config *config, const lw_context *context,
                                           json_t **charts, lw_error *error) {
    (void)config;
    lw_json_set(charts, "curves", sample_curves(model, set));
    if (set.examples->labels && model->inference.ok_class != LW_NONE &&
        !model->inference.schema.is_one_class)
        lw_json_set(charts, "trade_off", compute_trade_off(model, set));
    return add_low_confidence_curves(model, set, context, charts, error);
}

/* Regression */

/* Takes a systematic sample of [target, prediction]. */
static json_t *sample_value_pairs(const lw_target_scale *scale, lw_evaluation_set set) {
    const double *targets = set.examples->targets;
    json_t *pairs = json_array();
    size_t pair_count = lw_min(MAX_SCATTER_POINTS, set.example_indices.count);
    for (size_t i = 0; i < pair_count; i++) {
        size_t row = i * set.example_indices.count / pair_count;
        const double pair[] = {
            targets ? targets[set.example_indices.indices[row]] : NAN,
            lw_round_to_scale(scale->offset + scale->factor * set.outputs[row], scale->factor)};
        lw_json_append(&pairs, lw_json_create_number_array(pair, LW_COUNT(pair)));
    }
    return pairs;
}

json_t *lw_serialize_feature_grades(const char *name, const lw_grey_column *column) {
    json_t *grades = json_object();
    json_t *ranks = json_object();
    for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
        size_t rank = column->ranks[scaling];
        lw_json_set(&grades, lw_grey_scaling_names[scaling],
                    lw_json_create_number(column->grades[scaling]));
        lw_json_set(&ranks, lw_grey_scaling_names[scaling],
                    rank ? lw_json_create_size(rank) : json_null());
    }
    return json_pack("{ss so so so so}", "name", name, "rank", lw_json_create_size(column->rank),
                     "grades", grades, "ranks", ranks, "sum",
                     column->rank_sum ? lw_json_create_size(column->rank_sum) : json_null());
}

static lw_status add_grey_grades(const lw_schema *schema, lw_evaluation_set set,
                                 const lw_grey_config *config, const lw_context *context,
                                 json_t **charts, lw_error *error) {
    LW_AUTO(lw_indices_free)
    lw_indices rows = {.indices = lw_alloc_zeroed(set.example_indices.count, sizeof(size_t))};
    LW_OWNED bool *is_in_set = lw_alloc_zeroed(set.examples->count, sizeof *is_in_set);
    if (!rows.indices || !is_in_set)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < set.example_indices.count; row++)
        is_in_set[set.example_indices.indices[row]] = true;
    /* In file order, because the initial scaling divides by the first row. */
    for (size_t i = 0; i < set.examples->count; i++)
        if (is_in_set[i])
            rows.indices[rows.count++] = i;
    LW_OWNED lw_grey_column *columns =
        lw_compute_example_grey_grades(schema, set.examples, rows, config, context);
    json_t *grades = columns ? json_array() : NULL;
    for (size_t i = 0; columns && i < schema->input_count; i++)
        lw_json_append(&grades, lw_serialize_feature_grades(schema->inputs[i].name, &columns[i]));
    lw_json_set(charts, "grades", grades);
    return LW_OK;
}

static lw_status add_regression_charts(const lw_model *model, lw_evaluation_set set,
                                       const lw_chart_config *config, const lw_context *context,
                                       json_t **charts, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    lw_json_set(charts, "pairs", sample_value_pairs(&model->inference.scale, set));
    if (!set.examples->targets)
        return LW_OK;
    return schema->kind == LW_INPUT_ROWS
               ? add_grey_grades(schema, set, &config->grey, context, charts, error)
               : lw_describe_correlations(schema, set.examples, NULL, charts, error);
}

/* Forecasts */

static json_t *describe_forecast(const lw_inference_model *model, lw_evaluation_set set,
                                 size_t row) {
    const lw_examples *examples = set.examples;
    size_t example_index = set.example_indices.indices[row];
    size_t horizon = model->schema.horizon;
    const lw_curve *curve = &examples->curves[example_index];
    const double *targets = examples->targets ? examples->targets + example_index * horizon : NULL;
    size_t history_length = lw_min(
        curve->step_count, lw_min(MAX_HISTORY_STEPS, 3 * lw_max(horizon, model->schema.window)));
    json_t *predictions = json_array();
    for (size_t step = 0; step < horizon; step++)
        lw_json_append(&predictions, lw_json_create_number(
                                         lw_inference_get_output_offset(model, curve) +
                                         model->scale.factor * set.outputs[row * horizon + step]));
    return json_pack("{ss? so so so}", "id",
                     targets ? NULL : lw_string_set_get(&examples->ids, example_index), "history",
                     lw_json_create_number_array(
                         curve->samples + curve->step_count - history_length, history_length),
                     "prediction", predictions, "truth",
                     lw_json_create_number_array(targets, horizon));
}

static json_t *serialize_weights(const float *weights, size_t weight_count) {
    json_t *array = json_array();
    for (size_t i = 0; i < weight_count; i++)
        lw_json_append(&array, lw_json_create_number(lw_round_to_scale(weights[i], 100)));
    return array;
}

/* Adds the attention weights for the one curve of `selection`, if the model has attention. */
static lw_status add_attention_heatmap(const lw_model *model, lw_attention_type type,
                                       lw_curve_selection selection, const lw_context *context,
                                       json_t **charts, lw_error *error) {
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_TRY(lw_extract_attention_graph(model, type, &graph, error));
    if (!graph.node_count)
        return LW_OK;
    lw_shape shape = lw_graph_get_output_shape(&graph);
    LW_OWNED float *weights = lw_alloc_zeroed(lw_shape_get_size(shape), sizeof *weights);
    if (!weights)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_graph_predict(&graph, selection, context, NULL, weights, error));
    json_t *matrix = json_array();
    for (size_t step = 0; step < shape.step_count; step++)
        lw_json_append(
            &matrix, serialize_weights(weights + step * shape.feature_count, shape.feature_count));
    lw_json_set(charts, type == LW_INPUT_ATTENTION ? "on_signals" : "on_steps", matrix);
    return LW_OK;
}

static lw_status add_forecast_explanation(const lw_model *model, lw_curve_selection selection,
                                          const lw_context *context, json_t **charts,
                                          lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    LW_AUTO(lw_explanations_free) lw_explanations explanations = {0};
    LW_TRY(lw_compute_explanations(model, selection, context, &explanations, error));
    lw_json_set(charts, "input_weights",
                serialize_weights(explanations.weights, schema->input_count));
    if (schema->window > MAX_HEATMAP_STEPS)
        return LW_OK;
    LW_TRY(add_attention_heatmap(model, LW_TEMPORAL_ATTENTION, selection, context, charts, error));
    return add_attention_heatmap(model, LW_INPUT_ATTENTION, selection, context, charts, error);
}

/* A backtest shows evenly spaced windows, up to the last that has targets for the whole horizon. */
static lw_status add_forecast_charts(const lw_model *model, lw_evaluation_set set,
                                     const lw_chart_config *config, const lw_context *context,
                                     json_t **charts, lw_error *error) {
    const double *targets = set.examples->targets;
    const size_t *example_indices = set.example_indices.indices;
    size_t horizon = model->inference.schema.horizon;
    size_t row_count = set.example_indices.count;
    while (targets && row_count > 1 &&
           isnan(targets[(example_indices[row_count - 1] + 1) * horizon - 1]))
        row_count--;
    size_t chart_count = lw_min(targets ? MAX_BACKTEST_CHARTS : MAX_FORECAST_CHARTS, row_count);
    json_t *forecasts = json_array();
    for (size_t i = 0; i < chart_count; i++)
        lw_json_append(&forecasts,
                       describe_forecast(&model->inference, set,
                                         targets ? (i + 1) * row_count / chart_count - 1 : i));
    lw_json_set(charts, "forecasts", forecasts);
    lw_json_set(charts, "limit",
                lw_json_create_number(lw_resolve_decision_limits(model, &config->decision).level));
    lw_curve_selection explained = {.curves = set.examples->curves,
                                    .indices = example_indices + (targets ? row_count - 1 : 0),
                                    .count = 1};
    return add_forecast_explanation(model, explained, context, charts, error);
}

/* Adds the charts of one lw_output_kind to `*charts`. `set` has at least 1 example. */
typedef lw_status (*chart_builder)(const lw_model *model, lw_evaluation_set set,
                                   const lw_chart_config *config, const lw_context *context,
                                   json_t **charts, lw_error *error);

static const chart_builder chart_builders[] = {
    [LW_OUTPUT_CLASS] = add_classification_charts,
    [LW_OUTPUT_VALUE] = add_regression_charts,
    [LW_OUTPUT_FORECAST] = add_forecast_charts,
};
_Static_assert(LW_COUNT(chart_builders) == LW_OUTPUT_KIND_COUNT, "expected one per lw_output_kind");

lw_status lw_build_chart_data(const lw_model *model, lw_evaluation_set set,
                              const lw_chart_config *config, const lw_context *context,
                              json_t **charts, lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    *charts = json_pack("{so so ss?}", "columns", lw_serialize_schema(schema), "scale",
                        lw_serialize_target_scale(model), "ok",
                        lw_model_class_at(model, model->inference.ok_class));
    if (model->inference.case_base || !set.example_indices.count)
        return LW_OK;
    return chart_builders[lw_get_output_kind(schema)](model, set, config, context, charts, error);
}
