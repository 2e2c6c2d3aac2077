#include "model/model_header.h"

#include "base/json.h"
#include "model/metadata_json.h"

#include <string.h>

static const char *const input_kind_names[] = {
    [LW_INPUT_CURVES] = "curves", [LW_INPUT_SERIES] = "series", [LW_INPUT_ROWS] = "rows"};

static json_t *serialize_string_set(const lw_string_set *strings) {
    json_t *array = json_array();
    for (size_t index = 0; index < strings->count; index++)
        lw_json_append(&array, json_string(lw_string_set_get(strings, index)));
    return array;
}

/* By statistic: [lower, min, max, upper], with null for an open side. */
static json_t *serialize_limits(const lw_acceptance_limit *limits) {
    json_t *object = limits ? json_object() : json_null();
    for (size_t index = 0; limits && index < LW_STATISTIC_COUNT; index++) {
        const lw_acceptance_limit *limit = &limits[index];
        if (isfinite(limit->lower) || isfinite(limit->upper))
            lw_json_set(&object, lw_get_statistic_name(index)->key,
                        lw_json_create_number_array(
                            (double[]){limit->lower, limit->min, limit->max, limit->upper}, 4));
    }
    return object;
}

static json_t *serialize_input(const lw_schema *schema, const lw_input *input) {
    return json_pack(
        "{ss sf sf ss? sf sf sf so so so so}", "name", input->name, "effect",
        input->missing_value_sensitivity, "jump", input->max_step_change, "unit", input->unit,
        "min", input->min, "max", input->max, "pinned", input->saturated_fraction, "balance",
        lw_json_create_number_array(input->consistency_coefficients, schema->input_count + 2),
        "categories", serialize_string_set(&input->categories), "max_gap",
        lw_json_create_number(input->max_gap), "limits", serialize_limits(input->limits));
}

json_t *lw_serialize_schema(const lw_schema *schema) {
    json_t *inputs = json_array();
    for (size_t index = 0; index < schema->input_count; index++)
        lw_json_append(&inputs, serialize_input(schema, &schema->inputs[index]));
    return json_pack(
        "{ss ss? ss? ss? ss sb sb so so so so sf so so}", "kind", input_kind_names[schema->kind],
        "id", schema->id, "group", schema->group, "time", schema->time, "target", schema->target,
        "id_from_files", schema->id_from_files, "only_good", schema->is_one_class, "inputs", inputs,
        "classes", serialize_string_set(&schema->classes), "shortest",
        lw_json_create_size(schema->min_length), "longest", lw_json_create_size(schema->max_length),
        "interval", schema->interval, "window", lw_json_create_size(schema->window), "horizon",
        lw_json_create_size(schema->horizon));
}

static json_t *serialize_node(const lw_node *node) {
    json_t *inputs = json_array();
    for (size_t index = 0; index < node->op->input_count; index++)
        lw_json_append(&inputs, lw_json_create_size(node->inputs[index]));
    json_t *object = json_pack("{ss so}", "operator", node->op->name, "inputs", inputs);
    for (size_t index = 0; index < LW_MAX_NODE_SETTINGS && node->op->settings[index].name;
         index++) {
        const lw_setting_spec *setting = &node->op->settings[index];
        lw_json_set(&object, setting->name,
                    setting->is_real ? json_real(node->settings[index])
                                     : lw_json_create_size(lw_node_get_setting(node, index)));
    }
    return object;
}

json_t *lw_serialize_target_scale(const lw_model *model) {
    const lw_target_scale *scale = &model->inference.scale;
    if (model->inference.schema.has_classes)
        return json_null();
    return json_pack("{sf sf sf sf sf so so}", "origin", scale->offset, "unit", scale->factor,
                     "min", scale->min, "max", scale->max, "coverage", scale->coverage, "reach",
                     lw_json_create_number_array(
                         scale->half_widths, lw_schema_get_output_count(&model->inference.schema)),
                     "trend", lw_json_create_number(scale->trend));
}

static json_t *serialize_case_base(const lw_model *model) {
    const lw_case_base *cases = model->inference.case_base;
    if (!cases)
        return json_null();
    const lw_case_weights *weights = &cases->weights;
    json_t *columns = json_array();
    for (const lw_column *column = cases->table.columns;
         column < cases->table.columns + cases->table.column_count; column++)
        lw_json_append(&columns, json_pack("{ss ss? sb so}", "name", column->name, "unit",
                                           column->unit, "text", column->type == LW_COLUMN_STRING,
                                           "texts", serialize_string_set(&column->strings)));
    size_t attribute_count = model->inference.schema.input_count;
    return json_pack(
        "{so so sb so so sf si sO?}", "rows", lw_json_create_size(cases->table.row_count),
        "columns", columns, "learned", weights->is_learned, "sharpness",
        lw_json_create_number_array(weights->inverse_bandwidths, attribute_count), "expert",
        lw_json_create_number_array(weights->expert_weights, attribute_count), "delta",
        weights->expert_fraction, "stages", (int)weights->classifier, "codebook", cases->codebook);
}

static json_t *serialize_calibration(const lw_pass_calibration *calibration) {
    return json_pack("{sf sf so}", "novelty_weight", calibration->novelty_weight, "min_threshold",
                     calibration->min_threshold, "bad_scores",
                     lw_json_create_number_array(calibration->bad_scores, calibration->bad_count));
}

json_t *lw_serialize_model_header(const lw_model *model) {
    json_t *nodes = json_array();
    for (size_t index = 0; index < model->inference.graph.node_count; index++)
        lw_json_append(&nodes, serialize_node(&model->inference.graph.nodes[index]));
    return json_pack("{ss sf so so so ss? so so so}", "job", model->job, "threshold",
                     model->inference.pass_threshold, "calibration",
                     serialize_calibration(&model->inference.calibration), "cases",
                     serialize_case_base(model), "columns",
                     lw_serialize_schema(&model->inference.schema), "ok",
                     lw_model_class_at(model, model->inference.ok_class), "scale",
                     lw_serialize_target_scale(model), "graph", nodes, "record",
                     lw_serialize_training_metadata(model));
}

/* `key` is the member's name, and `expected` describes a valid value. */
static lw_status fail_invalid_member(const char *key, const char *expected, lw_error *error) {
    return lw_fail(error, LW_BAD_DATA, "invalid header member '%s': expected %s", key, expected);
}

static bool copy_string_member(char **string, const json_t *object, const char *key) {
    return lw_set_string(string, json_string_value(json_object_get(object, key)));
}

/* Allocates `*values` for the array `key` of `object`; leaves it NULL if there is no array. */
static lw_status parse_number_array(const json_t *object, const char *key, size_t expected_count,
                                    double **values, lw_error *error) {
    const json_t *array = json_object_get(object, key);
    if (!json_is_array(array))
        return LW_OK;
    if (json_array_size(array) != expected_count)
        return lw_fail(error, LW_BAD_DATA,
                       "invalid header member '%s': expected %zu numbers, got %zu", key,
                       expected_count, json_array_size(array));
    *values = lw_alloc_zeroed(expected_count, sizeof **values);
    for (size_t index = 0; *values && index < expected_count; index++)
        (*values)[index] = json_number_value(json_array_get(array, index));
    return *values ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status parse_string_set(const json_t *object, const char *key, lw_string_set *strings,
                                  lw_error *error) {
    const json_t *array = json_object_get(object, key);
    for (size_t index = 0; index < json_array_size(array); index++) {
        const char *name = json_string_value(json_array_get(array, index));
        size_t string_index = name ? lw_string_set_add(strings, name) : 0;
        if (string_index == LW_NONE)
            return lw_fail_out_of_memory(error);
        if (!name || string_index != index)
            return fail_invalid_member(key, "an array of distinct strings", error);
    }
    return LW_OK;
}

static double get_optional_number(const json_t *value, double default_value) {
    return json_is_number(value) ? json_number_value(value) : default_value;
}

static lw_status parse_limits(const json_t *object, lw_input *input, lw_error *error) {
    if (!json_is_object(object))
        return LW_OK;
    input->limits = lw_acceptance_limits_create();
    for (size_t index = 0; input->limits && index < LW_STATISTIC_COUNT; index++) {
        const json_t *values = json_object_get(object, lw_get_statistic_name(index)->key);
        input->limits[index] = (lw_acceptance_limit){
            .lower = get_optional_number(json_array_get(values, 0), -INFINITY),
            .min = json_number_value(json_array_get(values, 1)),
            .max = json_number_value(json_array_get(values, 2)),
            .upper = get_optional_number(json_array_get(values, 3), INFINITY)};
    }
    return input->limits ? LW_OK : lw_fail_out_of_memory(error);
}

static lw_status parse_calibration(const json_t *object, lw_pass_calibration *calibration,
                                   lw_error *error) {
    calibration->novelty_weight = lw_json_get_number(object, "novelty_weight");
    calibration->min_threshold = lw_json_get_number(object, "min_threshold");
    calibration->bad_count = json_array_size(json_object_get(object, "bad_scores"));
    return parse_number_array(object, "bad_scores", calibration->bad_count,
                              &calibration->bad_scores, error);
}

static lw_status parse_inputs(const json_t *inputs, lw_schema *schema, lw_error *error) {
    schema->inputs = lw_alloc_zeroed(json_array_size(inputs), sizeof *schema->inputs);
    if (!schema->inputs)
        return lw_fail_out_of_memory(error);
    for (size_t index = 0; index < json_array_size(inputs); index++) {
        const json_t *element = json_array_get(inputs, index);
        lw_input *input = &schema->inputs[schema->input_count++];
        if (!copy_string_member(&input->name, element, "name") ||
            !copy_string_member(&input->unit, element, "unit"))
            return lw_fail_out_of_memory(error);
        if (!input->name)
            return fail_invalid_member("inputs", "a string `name` in each element", error);
        input->min = lw_json_get_number(element, "min");
        input->max = lw_json_get_number(element, "max");
        input->missing_value_sensitivity = lw_json_get_number(element, "effect");
        input->max_step_change = lw_json_get_number(element, "jump");
        input->saturated_fraction = lw_json_get_number(element, "pinned");
        input->max_gap = get_optional_number(json_object_get(element, "max_gap"), INFINITY);
        LW_TRY(parse_limits(json_object_get(element, "limits"), input, error));
        LW_TRY(parse_string_set(element, "categories", &input->categories, error));
        LW_TRY(parse_number_array(element, "balance", json_array_size(inputs) + 2,
                                  &input->consistency_coefficients, error));
    }
    return LW_OK;
}

static lw_status parse_schema(const json_t *columns, lw_schema *schema, lw_error *error) {
    if (!copy_string_member(&schema->id, columns, "id") ||
        !copy_string_member(&schema->group, columns, "group") ||
        !copy_string_member(&schema->time, columns, "time") ||
        !copy_string_member(&schema->target, columns, "target"))
        return lw_fail_out_of_memory(error);
    schema->id_from_files = json_is_true(json_object_get(columns, "id_from_files"));
    schema->is_one_class = json_is_true(json_object_get(columns, "only_good"));
    schema->min_length = lw_json_get_size(columns, "shortest");
    schema->max_length = lw_json_get_size(columns, "longest");
    schema->interval = lw_json_get_number(columns, "interval");
    schema->window = lw_json_get_size(columns, "window");
    schema->horizon = lw_json_get_size(columns, "horizon");
    for (size_t index = 0; index < LW_COUNT(input_kind_names); index++)
        if (strcmp(input_kind_names[index], lw_json_get_string(columns, "kind")) == 0)
            schema->kind = (lw_input_kind)index;
    LW_TRY(parse_string_set(columns, "classes", &schema->classes, error));
    schema->has_classes = schema->classes.count > 0;
    if (!schema->target || !json_array_size(json_object_get(columns, "inputs")))
        return fail_invalid_member("columns", "a `target` and at least 1 input", error);
    if (schema->classes.count > LW_MAX_CLASSES || schema->horizon > LW_MAX_HORIZON)
        return lw_fail(error, LW_BAD_DATA,
                       "invalid header member 'columns': expected at most %d classes and a horizon "
                       "of at most %d; got %zu and %zu",
                       LW_MAX_CLASSES, LW_MAX_HORIZON, schema->classes.count, schema->horizon);
    if (schema->kind == LW_INPUT_SERIES && (schema->window < 2 || schema->has_classes))
        return lw_fail(error, LW_BAD_DATA,
                       "invalid header member 'columns': a series requires a window of at least 2 "
                       "and 0 classes; got %zu and %zu",
                       schema->window, schema->classes.count);
    return parse_inputs(json_object_get(columns, "inputs"), schema, error);
}

static lw_status parse_node(const json_t *node, lw_graph *graph, lw_error *error) {
    const char *name = lw_json_get_string(node, "operator");
    lw_node_spec spec = {0};
    for (size_t index = 0; !spec.op && lw_get_operator(index); index++)
        spec.op = strcmp(lw_get_operator(index)->name, name) == 0 ? lw_get_operator(index) : NULL;
    if (!spec.op)
        return lw_fail(error, LW_BAD_DATA,
                       "the graph has the operator '%s', which this version does not support; "
                       "upgrade linewise",
                       name);
    const json_t *inputs = json_object_get(node, "inputs");
    if (json_array_size(inputs) != spec.op->input_count)
        return lw_fail(error, LW_BAD_DATA, "node %zu ('%s') has %zu inputs; expected %zu",
                       graph->node_count, name, json_array_size(inputs), spec.op->input_count);
    for (size_t index = 0; index < spec.op->input_count; index++)
        spec.inputs[index] = (size_t)json_integer_value(json_array_get(inputs, index));
    for (size_t index = 0; index < LW_MAX_NODE_SETTINGS && spec.op->settings[index].name; index++)
        spec.settings[index] = lw_json_get_number(node, spec.op->settings[index].name);
    lw_graph_add_node(graph, spec);
    return lw_graph_check_status(graph, error);
}

/* Allocates the table, but leaves its cells unset and the index unbuilt. */
static lw_status parse_case_base(const json_t *object, size_t max_cell_count, lw_model *model,
                                 lw_error *error) {
    lw_case_base *cases = model->inference.case_base = lw_alloc_zeroed(1, sizeof *cases);
    const json_t *columns = json_object_get(object, "columns");
    size_t row_count = lw_json_get_size(object, "rows");
    if (!row_count || !json_array_size(columns) ||
        row_count > max_cell_count / json_array_size(columns) ||
        !model->inference.schema.has_classes || model->inference.schema.kind != LW_INPUT_ROWS)
        return fail_invalid_member("cases",
                                   "at least 1 row and column, no more cells than the file holds, "
                                   "and a schema of rows with classes",
                                   error);
    if (!cases || !lw_table_add_file(&cases->table, "the case base") ||
        !lw_table_add_rows(&cases->table, row_count) || !lw_table_set_row_line(&cases->table, 0, 0))
        return lw_fail_out_of_memory(error);
    model->inference.schema.is_case_base = true;
    for (size_t index = 0; index < json_array_size(columns); index++) {
        const json_t *element = json_array_get(columns, index);
        lw_column *column = lw_table_add_column(&cases->table, lw_json_get_string(element, "name"));
        if (!column || !copy_string_member(&column->unit, element, "unit"))
            return lw_fail_out_of_memory(error);
        column->type =
            json_is_true(json_object_get(element, "text")) ? LW_COLUMN_STRING : LW_COLUMN_NUMERIC;
        LW_TRY(parse_string_set(element, "texts", &column->strings, error));
    }
    lw_case_weights *weights = &cases->weights;
    *weights =
        (lw_case_weights){.is_learned = json_is_true(json_object_get(object, "learned")),
                          .expert_fraction = lw_json_get_number(object, "delta"),
                          .classifier = (lw_case_classifier)(lw_json_get_size(object, "stages") %
                                                             LW_CASE_CLASSIFIER_COUNT)};
    LW_TRY(parse_number_array(object, "sharpness", model->inference.schema.input_count,
                              &weights->inverse_bandwidths, error));
    LW_TRY(parse_number_array(object, "expert", model->inference.schema.input_count,
                              &weights->expert_weights, error));
    json_t *codebook = json_object_get(object, "codebook");
    cases->codebook = json_is_object(codebook) ? json_incref(codebook) : NULL;
    return weights->inverse_bandwidths && weights->expert_weights
               ? LW_OK
               : fail_invalid_member("cases", "the arrays `sharpness` and `expert`", error);
}

static lw_status parse_target_scale(const json_t *object, size_t output_count,
                                    lw_target_scale *scale, lw_error *error) {
    *scale = (lw_target_scale){.offset = lw_json_get_number(object, "origin"),
                               .factor = lw_json_get_number(object, "unit"),
                               .min = lw_json_get_number(object, "min"),
                               .max = lw_json_get_number(object, "max"),
                               .coverage = lw_json_get_number(object, "coverage"),
                               .trend = get_optional_number(json_object_get(object, "trend"), NAN)};
    return parse_number_array(object, "reach", output_count, &scale->half_widths, error);
}

static lw_status parse_graph(const json_t *nodes, lw_inference_model *model, lw_error *error) {
    if (!json_array_size(nodes))
        return fail_invalid_member("graph", "at least 1 node", error);
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        LW_TRY(parse_node(json_array_get(nodes, index), &model->graph, error));
        const lw_node *node = &model->graph.nodes[index];
        /* An operator with no inputs reads raw curves; its first setting is their channel count. */
        if (!node->op->input_count && lw_node_get_setting(node, 0) != model->schema.input_count)
            return lw_fail(error, LW_BAD_DATA, "node %zu ('%s') reads %zu channels; expected %zu",
                           index, node->op->name, lw_node_get_setting(node, 0),
                           model->schema.input_count);
    }
    size_t output_width = lw_inference_get_output_width(model);
    size_t output_count = lw_schema_get_output_count(&model->schema);
    if (output_width != output_count && output_width != output_count + 1)
        return lw_fail(error, LW_BAD_DATA,
                       "the graph has %zu outputs; expected %zu, or 1 more for a novelty score",
                       output_width, output_count);
    return LW_OK;
}

lw_status lw_parse_model_header(json_t *header, size_t file_size, lw_model *model,
                                lw_error *error) {
    lw_inference_model *inference = &model->inference;
    if (!lw_set_string(&model->job, lw_json_get_string(header, "job")))
        return lw_fail_out_of_memory(error);
    LW_TRY(parse_schema(json_object_get(header, "columns"), &inference->schema, error));
    const char *ok_name = json_string_value(json_object_get(header, "ok"));
    inference->ok_class =
        ok_name ? lw_string_set_find(&inference->schema.classes, ok_name) : LW_NONE;
    inference->pass_threshold = lw_json_get_number(header, "threshold");
    LW_TRY(
        parse_calibration(json_object_get(header, "calibration"), &inference->calibration, error));
    LW_TRY(parse_target_scale(json_object_get(header, "scale"),
                              lw_schema_get_output_count(&inference->schema), &inference->scale,
                              error));
    json_t *record = json_object_get(header, "record");
    if (!json_is_object(record))
        return fail_invalid_member("record", "an object", error);
    LW_TRY(lw_parse_training_metadata(record, model, error));
    const json_t *cases = json_object_get(header, "cases");
    return json_is_object(cases) ? parse_case_base(cases, file_size / sizeof(double), model, error)
                                 : parse_graph(json_object_get(header, "graph"), inference, error);
}
