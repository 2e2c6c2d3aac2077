/* A model as an ONNX file, from raw samples to the prediction and verdict. */
#include "base/file.h"
#include "export/export.h"
#include "export/onnx_operators.h"
#include "inference/postprocessing.h"
#include "model/model_header.h"

#define DATA_TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name

enum { IR_VERSION = 8, OPSET = 17, ML_OPSET = 3, MAX_OUTPUT_COUNT = 5 };

/* A graph input or output, with all that its ValueInfoProto points to. */
typedef struct {
    Onnx__ValueInfoProto info;
    Onnx__TypeProto type;
    Onnx__TypeProto__Tensor tensor;
    Onnx__TensorShapeProto shape;
    Onnx__TensorShapeProto__Dimension axes[3];
    Onnx__TensorShapeProto__Dimension *axis_pointers[3];
} value_info;

/* The first axis is the batch, and `dimensions` are the others; 0 means any number of steps. */
static Onnx__ValueInfoProto *create_value_info(lw_onnx_builder *builder, const char *name, int type,
                                               size_t rank, const size_t *dimensions) {
    value_info *storage = lw_onnx_allocate(builder, 1, sizeof *storage);
    if (!storage)
        return NULL;
    *storage = (value_info){.info = ONNX__VALUE_INFO_PROTO__INIT,
                            .type = ONNX__TYPE_PROTO__INIT,
                            .tensor = ONNX__TYPE_PROTO__TENSOR__INIT,
                            .shape = ONNX__TENSOR_SHAPE_PROTO__INIT};
    for (size_t index = 0; index < rank; index++) {
        Onnx__TensorShapeProto__Dimension *axis = storage->axis_pointers[index] =
            &storage->axes[index];
        bool is_fixed = index && dimensions[index - 1];
        onnx__tensor_shape_proto__dimension__init(axis);
        axis->value_case = is_fixed ? ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
                                    : ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        if (is_fixed)
            axis->dim_value = (int64_t)dimensions[index - 1];
        else
            axis->dim_param = index ? "steps" : "cases";
    }
    storage->shape.n_dim = rank;
    storage->shape.dim = storage->axis_pointers;
    storage->tensor.has_elem_type = true;
    storage->tensor.elem_type = type;
    storage->tensor.shape = &storage->shape;
    storage->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    storage->type.tensor_type = &storage->tensor;
    storage->info.name = (char *)name;
    storage->info.type = &storage->type;
    return &storage->info;
}

/* With a `width` of 0, the output has one value for each example. */
static void add_output(lw_onnx_builder *builder, const char *name, int type, size_t width,
                       const char *formula) {
    lw_onnx_add_formulas(builder, "result = Identity(%s);", formula);
    if (builder->status != LW_OK)
        return;
    builder->graph.node[builder->graph.n_node - 1]->output[0] = (char *)name;
    builder->graph.output[builder->graph.n_output++] =
        create_value_info(builder, name, type, width ? 2 : 1, &width);
}

static void add_class_outputs(lw_onnx_builder *builder, const lw_model *model) {
    size_t class_count = model->inference.schema.classes.count;
    const char **names = lw_onnx_allocate(builder, class_count, sizeof *names);
    if (!names)
        return;
    for (size_t index = 0; index < class_count; index++)
        names[index] = lw_model_class_at(model, index);
    lw_onnx_add_strings(builder, "classes", names, class_count);
    add_output(builder, "prediction", DATA_TYPE(STRING), 0,
               "Gather(classes, ArgMax<axis=1, keepdims=0>(prediction))");
    add_output(builder, "probabilities", DATA_TYPE(FLOAT), class_count, "prediction");
}

static void add_value_outputs(lw_onnx_builder *builder, const lw_model *model) {
    const lw_schema *schema = &model->inference.schema;
    const lw_target_scale *scale = &model->inference.scale;
    size_t output_count = lw_schema_get_output_count(schema);
    lw_onnx_set_number(builder, "offset", scale->offset);
    lw_onnx_set_number(builder, "factor", scale->factor);
    lw_onnx_add_formulas(builder, "prediction = Double(prediction) * $factor.d + %s;",
                         schema->kind == LW_INPUT_SERIES
                             ? "Gather<axis=1>(Gather<axis=2>(full_curve, -1), [0])"
                             : "$offset.d");
    add_output(builder, "prediction", DATA_TYPE(DOUBLE), output_count, "prediction");
    double *input_properties =
        lw_onnx_allocate(builder, 2 * schema->input_count, sizeof *input_properties);
    if (!scale->half_widths || !input_properties)
        return;
    lw_onnx_add_array(builder, "half_width", DATA_TYPE(DOUBLE), scale->half_widths, output_count);
    for (size_t index = 0; index < schema->input_count; index++) {
        input_properties[index] = lw_compute_interval_inflation(
            scale, pow(schema->inputs[index].missing_value_sensitivity, 2));
        input_properties[schema->input_count + index] =
            schema->inputs[index].categories.count ? -0.5 : -1e30;
    }
    lw_onnx_add_array(builder, "input_properties", DATA_TYPE(DOUBLE), input_properties,
                      2 * schema->input_count);
    if (schema->kind == LW_INPUT_ROWS)
        lw_onnx_add_formulas(
            builder,
            "input_properties = Reshape(input_properties, [2, -1]); v = Flatten(raw);"
            "is_valid = And(Greater(v, Gather(input_properties, 1)), Less(v, 1e30.d));"
            "added_variance = ReduceSum(Where(is_valid, 0.d, Gather(input_properties, 0)), [1]);"
            "half_width = Sqrt(half_width * half_width + added_variance);");
    add_output(builder, "lower", DATA_TYPE(DOUBLE), output_count, "prediction - half_width");
    add_output(builder, "upper", DATA_TYPE(DOUBLE), output_count, "prediction + half_width");
}

static lw_status add_graph(lw_onnx_builder *builder, const lw_model *model,
                           lw_decision_limits limits, lw_error *error) {
    const lw_graph *graph = &model->inference.graph;
    size_t output_count = lw_model_outputs(model);
    LW_OWNED const char **results = lw_alloc_zeroed(graph->node_count, sizeof *results);
    if (!results)
        return lw_fail_out_of_memory(error);
    lw_onnx_set_number(builder, "end", INT32_MAX);
    lw_onnx_set_number(builder, "nan", NAN);
    lw_onnx_set_value(builder, "raw", "samples");
    lw_onnx_add_formulas(
        builder,
        "T = Gather(Shape(raw), 2); batch_size = Gather(Shape(raw), [0]); with_gaps = raw;");
    lw_translate_interpolation(builder);
    lw_onnx_add_formulas(builder, "full_curve = interpolated;");
    for (size_t index = 0; index < graph->node_count; index++) {
        const lw_node *node = &graph->nodes[index];
        for (size_t input = 0; input < node->op->input_count; input++)
            lw_onnx_set_value(builder, input ? "x2" : "x", results[node->inputs[input]]);
        lw_status status = lw_translate_node(builder, node, error);
        if (status != LW_OK)
            return lw_fail(error, status, "%s of the method '%s'; export to a .c path instead",
                           error ? error->message : "", model->metadata.method);
        results[index] = lw_onnx_get_value(builder, "y");
    }
    lw_onnx_begin_node(builder, NULL);
    lw_onnx_add_formulas(builder, "prediction = Slice(Flatten(y), [0], [%zu], [1]);", output_count);
    if (model->inference.schema.has_classes)
        add_class_outputs(builder, model);
    else
        add_value_outputs(builder, model);
    if (lw_model_get_output_width(model) > output_count)
        add_output(builder, "unusual", DATA_TYPE(FLOAT), 0, "Gather<axis=1>(Flatten(y), -1)");
    lw_translate_verdict(builder, &model->inference, limits);
    add_output(builder, "verdict", DATA_TYPE(STRING), 0, "verdict");
    return builder->status == LW_OK ? LW_OK
                                    : lw_fail(error, builder->status, "%s", builder->error.message);
}

static bool is_any_needed(lw_string_set *needed, char *const *names, size_t name_count) {
    bool is_needed = false;
    for (size_t index = 0; index < name_count; index++)
        is_needed |= lw_string_set_find(needed, names[index]) != LW_NONE;
    return is_needed;
}

/* Removes the nodes and constants that no output depends on, which a runtime would warn about. */
static lw_status remove_unused_nodes(Onnx__GraphProto *graph, lw_error *error) {
    LW_AUTO(lw_string_set_free) lw_string_set needed = {0};
    bool is_out_of_memory = false;
    size_t first = graph->n_node;
    for (size_t index = 0; index < graph->n_output; index++)
        is_out_of_memory |= lw_string_set_add(&needed, graph->output[index]->name) == LW_NONE;
    for (size_t index = graph->n_node; index--;) {
        Onnx__NodeProto *node = graph->node[index];
        if (!is_any_needed(&needed, node->output, node->n_output))
            continue;
        graph->node[--first] = node;
        for (size_t input = 0; input < node->n_input; input++)
            is_out_of_memory |= lw_string_set_add(&needed, node->input[input]) == LW_NONE;
    }
    graph->n_node -= first;
    memmove(graph->node, graph->node + first, graph->n_node * sizeof(void *));
    size_t retained_count = 0;
    for (size_t index = 0; index < graph->n_initializer; index++)
        if (is_any_needed(&needed, &graph->initializer[index]->name, 1))
            graph->initializer[retained_count++] = graph->initializer[index];
    graph->n_initializer = retained_count;
    return is_out_of_memory ? lw_fail_out_of_memory(error) : LW_OK;
}

static lw_status write_file(const lw_model *model, double threshold, Onnx__GraphProto *graph,
                            const char *path, lw_error *error) {
    json_auto_t *metadata =
        json_pack("{ss so ss? sf}", "job", model->job, "columns",
                  lw_serialize_schema(&model->inference.schema), "ok",
                  lw_model_class_at(model, model->inference.ok_class), "threshold", threshold);
    LW_AUTO(lw_buffer_free) lw_buffer metadata_json = {0};
    lw_json_dump(metadata, JSON_COMPACT, &metadata_json);
    LW_TRY(lw_buffer_check_allocation(&metadata_json, error));
    Onnx__StringStringEntryProto entry = ONNX__STRING_STRING_ENTRY_PROTO__INIT;
    entry.key = "linewise";
    entry.value = metadata_json.bytes;
    Onnx__OperatorSetIdProto operator_sets[] = {ONNX__OPERATOR_SET_ID_PROTO__INIT,
                                                ONNX__OPERATOR_SET_ID_PROTO__INIT};
    for (size_t index = 0; index < 2; index++) {
        operator_sets[index].domain = index ? "ai.onnx.ml" : "";
        operator_sets[index].has_version = true;
        operator_sets[index].version = index ? ML_OPSET : OPSET;
    }
    Onnx__ModelProto file = ONNX__MODEL_PROTO__INIT;
    file.has_ir_version = true;
    file.ir_version = IR_VERSION;
    file.producer_name = "linewise";
    file.producer_version = (char *)lw_version();
    file.graph = graph;
    file.n_opset_import = 2;
    file.opset_import = (Onnx__OperatorSetIdProto *[]){&operator_sets[0], &operator_sets[1]};
    file.n_metadata_props = 1;
    file.metadata_props = (Onnx__StringStringEntryProto *[]){&entry};
    size_t size = onnx__model_proto__get_packed_size(&file);
    if (size > INT32_MAX)
        return lw_fail(error, LW_BAD_DATA,
                       "the ONNX file would have %zu bytes; expected under 2 GiB", size);
    LW_OWNED uint8_t *bytes = lw_alloc_zeroed(size, 1);
    if (!bytes)
        return lw_fail_out_of_memory(error);
    return lw_file_write(
        path, &(lw_buffer){.bytes = (char *)bytes, .length = onnx__model_proto__pack(&file, bytes)},
        error);
}

lw_status lw_export_onnx(const lw_model *model, lw_decision_limits limits, const char *path,
                         const lw_context *context, lw_error *error) {
    if (model->inference.case_base)
        return lw_fail(
            error, LW_BAD_DATA,
            "ONNX cannot express the search of a case base; export to a .c path instead");
    LW_AUTO(lw_onnx_builder_free) lw_onnx_builder builder = {.graph = ONNX__GRAPH_PROTO__INIT};
    Onnx__ValueInfoProto *outputs[MAX_OUTPUT_COUNT];
    Onnx__ValueInfoProto *input =
        create_value_info(&builder, "samples", DATA_TYPE(DOUBLE), 3,
                          (size_t[]){model->inference.schema.input_count,
                                     model->inference.schema.kind == LW_INPUT_ROWS});
    builder.graph.name = model->job;
    builder.graph.output = outputs;
    builder.graph.input = &input;
    builder.graph.n_input = 1;
    LW_TRY(add_graph(&builder, model, limits, error));
    LW_TRY(remove_unused_nodes(&builder.graph, error));
    LW_TRY(write_file(model, limits.pass_threshold, &builder.graph, path, error));
    lw_log_note(context, "wrote %s, which takes `samples`: float64, shaped (cases, %zu, %s)", path,
                model->inference.schema.input_count,
                model->inference.schema.kind == LW_INPUT_ROWS ? "1" : "steps");
    return LW_OK;
}
