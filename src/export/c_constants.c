#include "export/c_constants.h"

#include "export/c_runtime.h"
#include "export/c_tokens.h"
#include "inference/inference.h"
#include "model/self_test.h"

typedef enum {
    ARRAY_FLOAT = LW_F32,
    ARRAY_INT32 = LW_I32,
    ARRAY_DOUBLE = LW_F64,
    ARRAY_SIZE
} array_type;

/* The significant digits that reproduce a value exactly. */
enum { FLOAT_DIGITS = 9, DOUBLE_DIGITS = 17 };

static lw_short_string format_literal(double value, int digits) {
    lw_short_string literal;
    if (!isfinite(value))
        lw_format_string(literal.text, sizeof literal.text, "%s",
                         isnan(value) ? "NAN"
                         : value > 0  ? "INFINITY"
                                      : "-INFINITY");
    else if (fabs(value) >= 2e9) /* without an exponent it would be an integer that overflows */
        lw_format_string(literal.text, sizeof literal.text, "%.*e", digits - 1, value);
    else
        lw_format_string(literal.text, sizeof literal.text, "%.*g", digits, value);
    return literal;
}

static const char *get_type_name(array_type type) {
    static const char *const names[] = {[ARRAY_FLOAT] = "float",
                                        [ARRAY_INT32] = "int32_t",
                                        [ARRAY_DOUBLE] = "double",
                                        [ARRAY_SIZE] = "size_t"};
    return names[type];
}

static void define_array(lw_c_constants *constants, const char *name, array_type type,
                         const void *values, size_t value_count) {
    lw_buffer *code = &constants->arrays;
    lw_buffer_append_format(code, "static const %s %s[] = {", get_type_name(type), name);
    for (size_t index = 0; index < value_count; index++) {
        double value = type == ARRAY_FLOAT    ? ((const float *)values)[index]
                       : type == ARRAY_INT32  ? ((const int32_t *)values)[index]
                       : type == ARRAY_DOUBLE ? ((const double *)values)[index]
                                              : (double)((const size_t *)values)[index];
        lw_buffer_append_string(code, index % 8 ? "" : "\n");
        lw_buffer_append_string(
            code, format_literal(value, type == ARRAY_FLOAT ? FLOAT_DIGITS : DOUBLE_DIGITS).text);
        lw_buffer_append_string(code, ",");
    }
    lw_buffer_append_string(code, "};\n");
    constants->flash_bytes += value_count * (type == ARRAY_FLOAT || type == ARRAY_INT32 ? 4 : 8);
}

/* Escapes all but identifier characters and spaces, so that no user text can end the literal. */
static void append_string_literal(lw_buffer *code, const char *bytes, size_t length) {
    lw_buffer_append_string(code, "\"");
    for (size_t index = 0; index < length; index++) {
        bool is_plain = lw_is_c_identifier_character(bytes[index]) || bytes[index] == ' ';
        lw_buffer_append_format(code, is_plain ? "%c" : "\\%03o", (unsigned char)bytes[index]);
    }
    lw_buffer_append_string(code, "\"");
}

static void append_name(lw_buffer *code, const char *name) {
    append_string_literal(code, name, strlen(name));
    lw_buffer_append_string(code, ", ");
}

static void define_name_lists(lw_c_constants *constants, const lw_model *model) {
    lw_buffer *code = &constants->arrays;
    lw_buffer_append_format(code, "const char *const %s_inputs[] = {", constants->prefix);
    for (size_t index = 0; lw_model_input_at(model, index); index++)
        append_name(code, lw_model_input_at(model, index));
    lw_buffer_append_format(code, "NULL};\nconst char *const %s_classes[] = {", constants->prefix);
    for (size_t index = 0; lw_model_class_at(model, index); index++)
        append_name(code, lw_model_class_at(model, index));
    lw_buffer_append_format(code, "NULL};\nconst char *const *const %s_categories[] = {\n",
                            constants->prefix);
    for (size_t input = 0; lw_model_input_at(model, input); input++) {
        lw_buffer_append_string(code, "    (const char *const[]){");
        for (size_t index = 0; lw_model_category_at(model, input, index); index++)
            append_name(code, lw_model_category_at(model, input, index));
        lw_buffer_append_string(code, "NULL},\n");
    }
    lw_buffer_append_string(code, "    NULL};\n\n");
}

static void append_code(lw_c_constants *constants, const char *code) {
    lw_buffer_append_string(&constants->structs, code);
}

static void write_member(lw_c_constants *constants, const char *member, const char *value) {
    lw_buffer_append_format(&constants->structs, "    .%s = %s,\n", member, value);
}

static void write_integer_member(lw_c_constants *constants, const char *member, size_t value) {
    if (value == LW_NONE) /* which depends on the target's size_t */
        write_member(constants, member, "LW_NONE");
    else
        lw_buffer_append_format(&constants->structs, "    .%s = %zu,\n", member, value);
}

static void write_array_member(lw_c_constants *constants, const char *member, array_type type,
                               const void *values, size_t value_count) {
    char name[40];
    if (!values || !value_count)
        return;
    lw_format_string(name, sizeof name, "lw_data_%zu", constants->arrays.length);
    define_array(constants, name, type, values, value_count);
    lw_buffer_append_format(&constants->structs, "    .%s = (%s *)%s,\n", member,
                            get_type_name(type), name);
}

/* Each writes one member of a designated initializer. They spell the designator from the expression
 * that reads `object`, so the compiler checks every member name in the generated code. */
#define WRITE_NUMBER(constants, object, member)                                                    \
    write_member(constants, #member, format_literal((object)->member, DOUBLE_DIGITS).text)
#define WRITE_INTEGER(constants, object, member)                                                   \
    write_integer_member(constants, #member, (size_t)(object)->member)
#define WRITE_ARRAY(constants, object, member, type, count)                                        \
    write_array_member(constants, #member, type, (object)->member, count)
#define WRITE_CODE(constants, object, member, code)                                                \
    ((void)(object)->member, write_member(constants, #member, code))
/* Starts the braces of a nested initializer, after `cast`. */
#define OPEN_MEMBER(constants, object, member, cast)                                               \
    ((void)(object)->member, append_code(constants, "    ." #member " = " cast "{\n"))

/* Writes the members of a nested initializer, and its closing brace. */
static void write_shape(lw_c_constants *constants, const lw_shape *shape) {
    WRITE_INTEGER(constants, shape, step_count);
    WRITE_INTEGER(constants, shape, feature_count);
    WRITE_INTEGER(constants, shape, downsampling_factor);
    append_code(constants, "    },\n");
}

static void write_tensor(lw_c_constants *constants, const lw_tensor *tensor) {
    lw_buffer_append_format(&constants->structs, "    {/* %s */\n", tensor->name);
    WRITE_INTEGER(constants, tensor, row_count);
    WRITE_INTEGER(constants, tensor, column_count);
    WRITE_INTEGER(constants, tensor, matrix_count);
    WRITE_INTEGER(constants, tensor, packed_size);
    if (tensor->packed)
        WRITE_ARRAY(constants, tensor, packed, ARRAY_FLOAT,
                    lw_max(tensor->matrix_count, 1) * tensor->packed_size);
    else
        WRITE_ARRAY(constants, tensor, data, (array_type)tensor->type,
                    lw_tensor_count_elements(tensor));
    append_code(constants, "    },\n");
}

static lw_short_string format_operator_symbol(const lw_graph *graph, size_t node_index) {
    lw_short_string symbol;
    lw_format_string(symbol.text, sizeof symbol.text, "lw_node_%zu_%s", node_index,
                     graph->nodes[node_index].op->name);
    return symbol;
}

static void write_node(lw_c_constants *constants, const lw_node *node,
                       const char *operator_symbol) {
    lw_short_string address;
    lw_format_string(address.text, sizeof address.text, "&%s", operator_symbol);
    append_code(constants, "{\n");
    WRITE_CODE(constants, node, op, address.text);
    OPEN_MEMBER(constants, node, inputs, "");
    for (size_t index = 0; index < LW_MAX_NODE_INPUTS; index++)
        lw_buffer_append_format(&constants->structs, "%zu, ", node->inputs[index]);
    append_code(constants, "},\n");
    OPEN_MEMBER(constants, node, settings, "");
    for (size_t index = 0; index < LW_MAX_NODE_SETTINGS; index++)
        lw_buffer_append_format(&constants->structs, "%s, ",
                                format_literal(node->settings[index], DOUBLE_DIGITS).text);
    append_code(constants, "},\n");
    OPEN_MEMBER(constants, node, input_shapes, "");
    for (size_t index = 0; index < LW_MAX_NODE_INPUTS; index++) {
        append_code(constants, "    {\n");
        write_shape(constants, &node->input_shapes[index]);
    }
    append_code(constants, "    },\n");
    OPEN_MEMBER(constants, node, output_shape, "");
    write_shape(constants, &node->output_shape);
    if (node->tensor_count) {
        OPEN_MEMBER(constants, node, tensors, "");
        for (size_t index = 0; index < node->tensor_count; index++)
            write_tensor(constants, &node->tensors[index]);
        append_code(constants, "    },\n");
    }
    append_code(constants, "},\n");
    constants->max_tensor_count = lw_max(constants->max_tensor_count, node->tensor_count);
}

/* Defines lw_nodes and lw_node_plans. Copies `source` to the zeroed `graph`, and packs its
 * weights and plans the memory of `executor` for the plain C kernels, which are the last set. */
static lw_status define_graph(lw_c_constants *constants, const lw_graph *source, lw_graph *graph,
                              lw_executor *executor, lw_error *error) {
    for (size_t index = 0; lw_get_kernels(index); index++)
        graph->kernels = lw_get_kernels(index);
    lw_graph_append_nodes(graph, source, source->node_count);
    LW_TRY(lw_graph_pack_weights(graph, false, error));
    LW_TRY(lw_memory_plan_init(graph, 1, false, &executor->plan, error));
    for (size_t index = 0; index < graph->node_count; index++)
        LW_TRY(lw_append_forward_operator(graph->nodes[index].op,
                                          format_operator_symbol(graph, index).text,
                                          &constants->structs, error));
    append_code(
        constants,
        "#file entry\n/* In the order of execution. */\nstatic const lw_node lw_nodes[] = {\n");
    for (size_t index = 0; index < graph->node_count; index++)
        write_node(constants, &graph->nodes[index], format_operator_symbol(graph, index).text);
    append_code(constants, "};\nstatic const lw_node_plan lw_node_plans[] = {\n");
    for (size_t index = 0; index < graph->node_count; index++) {
        append_code(constants, "{\n");
        WRITE_INTEGER(constants, &executor->plan.nodes[index], value_offset);
        WRITE_INTEGER(constants, &executor->plan.nodes[index], tape_offset);
        append_code(constants, "},\n");
    }
    append_code(constants, "};\n");
    constants->ram_bytes = executor->plan.byte_count;
    constants->flash_bytes +=
        graph->node_count *
        (sizeof(lw_operator) + sizeof(lw_node) -
         (LW_MAX_NODE_TENSORS - constants->max_tensor_count) * sizeof(lw_tensor));
    return LW_OK;
}

static void define_case_base(lw_c_constants *constants, const lw_inference_model *model) {
    const lw_case_base *cases = model->case_base;
    size_t input_count = model->schema.input_count;
    size_t cell_count = input_count * cases->case_count;
    append_code(constants, "#file entry\nstatic const lw_case_base lw_exported_cases = {\n");
    WRITE_INTEGER(constants, cases, weights.is_learned);
    WRITE_ARRAY(constants, cases, weights.inverse_bandwidths, ARRAY_DOUBLE, input_count);
    WRITE_ARRAY(constants, cases, weights.expert_weights, ARRAY_DOUBLE, input_count);
    WRITE_NUMBER(constants, cases, weights.expert_fraction);
    WRITE_INTEGER(constants, cases, weights.classifier);
    WRITE_INTEGER(constants, cases, case_count);
    WRITE_ARRAY(constants, cases, class_offsets, ARRAY_SIZE, model->schema.classes.count + 1);
    WRITE_ARRAY(constants, cases, class_indices, ARRAY_SIZE, cases->case_count);
    WRITE_ARRAY(constants, cases, values, ARRAY_FLOAT, cell_count);
    if (cases->weights.is_learned)
        WRITE_ARRAY(constants, cases, coordinates[1], ARRAY_FLOAT, cell_count);
    else
        WRITE_ARRAY(constants, cases, coordinates[0], ARRAY_FLOAT, cell_count);
    WRITE_ARRAY(constants, cases, sorted_values, ARRAY_FLOAT, 2 * cell_count);
    WRITE_ARRAY(constants, cases, quantiles, ARRAY_DOUBLE, input_count * LW_RANK_QUANTILE_COUNT);
    append_code(constants, "};\n");
    lw_case_search search;
    /* The kernels may read one cache line past a buffer. */
    constants->ram_bytes =
        lw_case_search_init_in_memory(&search, cases, &model->schema, NULL) + LW_CACHE_LINE_SIZE;
}

static void write_input(lw_c_constants *constants, const lw_input *input, size_t input_count) {
    append_code(constants, "{\n");
    WRITE_NUMBER(constants, input, min);
    WRITE_NUMBER(constants, input, max);
    WRITE_NUMBER(constants, input, saturated_fraction);
    WRITE_ARRAY(constants, input, consistency_coefficients, ARRAY_DOUBLE, input_count + 2);
    WRITE_INTEGER(constants, input, categories.count);
    WRITE_NUMBER(constants, input, missing_value_sensitivity);
    WRITE_NUMBER(constants, input, max_step_change);
    WRITE_NUMBER(constants, input, max_gap);
    if (input->limits) {
        OPEN_MEMBER(constants, input, limits,
                    "(lw_acceptance_limit *)(const lw_acceptance_limit[])");
        for (size_t statistic = 0; statistic < LW_STATISTIC_COUNT; statistic++) {
            append_code(constants, "    {\n");
            WRITE_NUMBER(constants, &input->limits[statistic], lower);
            WRITE_NUMBER(constants, &input->limits[statistic], min);
            WRITE_NUMBER(constants, &input->limits[statistic], max);
            WRITE_NUMBER(constants, &input->limits[statistic], upper);
            append_code(constants, "    },\n");
        }
        append_code(constants, "    },\n");
        constants->flash_bytes += LW_STATISTIC_COUNT * sizeof *input->limits;
    }
    append_code(constants, "},\n");
    constants->flash_bytes += sizeof *input;
}

/* Writes the members of a nested initializer, and its closing brace. */
static void write_schema(lw_c_constants *constants, const lw_schema *schema) {
    WRITE_INTEGER(constants, schema, kind);
    WRITE_INTEGER(constants, schema, is_case_base);
    WRITE_CODE(constants, schema, inputs, "(lw_input *)lw_inputs");
    WRITE_INTEGER(constants, schema, input_count);
    WRITE_INTEGER(constants, schema, has_classes);
    WRITE_CODE(constants, schema, classes.bytes, "(char *)lw_class_names");
    WRITE_ARRAY(constants, schema, classes.offsets, ARRAY_SIZE, schema->classes.count);
    WRITE_INTEGER(constants, schema, classes.count);
    WRITE_INTEGER(constants, schema, min_length);
    WRITE_INTEGER(constants, schema, max_length);
    WRITE_INTEGER(constants, schema, window);
    WRITE_INTEGER(constants, schema, horizon);
    append_code(constants, "    },\n");
}

static void define_model(lw_c_constants *constants, const lw_inference_model *model) {
    const lw_schema *schema = &model->schema;
    append_code(constants, "static const char lw_class_names[] = ");
    append_string_literal(&constants->structs, schema->classes.bytes, schema->classes.size);
    append_code(constants, ";\nstatic const lw_input lw_inputs[] = {\n");
    for (size_t index = 0; index < schema->input_count; index++)
        write_input(constants, &schema->inputs[index], schema->input_count);
    append_code(constants, "};\nstatic const lw_inference_model lw_exported_model = {\n");
    OPEN_MEMBER(constants, model, schema, "");
    write_schema(constants, schema);
    if (model->case_base) {
        WRITE_CODE(constants, model, case_base, "(lw_case_base *)&lw_exported_cases");
    } else {
        WRITE_CODE(constants, model, graph.nodes, "(lw_node *)lw_nodes");
        WRITE_INTEGER(constants, model, graph.node_count);
        WRITE_CODE(constants, model, graph.kernels, "&lw_plain_kernels");
    }
    WRITE_INTEGER(constants, model, ok_class);
    WRITE_NUMBER(constants, model, calibration.novelty_weight);
    WRITE_NUMBER(constants, model, scale.offset);
    WRITE_NUMBER(constants, model, scale.factor);
    WRITE_NUMBER(constants, model, scale.min);
    WRITE_NUMBER(constants, model, scale.max);
    WRITE_NUMBER(constants, model, scale.coverage);
    WRITE_ARRAY(constants, model, scale.half_widths, ARRAY_DOUBLE,
                lw_schema_get_output_count(schema));
    append_code(constants, "};\n");
    constants->flash_bytes += sizeof *model;
}

/* constants->ram_bytes must be the size of the executor's or the search's memory. */
static void define_workspace(lw_c_constants *constants, const lw_inference_workspace *workspace) {
    size_t output_count = lw_schema_get_output_count(&workspace->model->schema);
    size_t double_count = lw_divide_round_up(constants->ram_bytes, sizeof(double));
    lw_buffer_append_format(&constants->structs,
                            "static lw_inference_workspace *lw_get_exported_workspace(void) {\n"
                            "    static union { double doubles[%zu]; float floats[%zu]; } memory;\n"
                            "    static double values[%zu];\n"
                            "    static float probabilities[%zu];\n"
                            "    static lw_inference_workspace workspace = {\n",
                            double_count, 2 * double_count, LW_VALUES_PER_OUTPUT * output_count,
                            output_count);
    WRITE_CODE(constants, workspace, model, "&lw_exported_model");
    WRITE_NUMBER(constants, workspace, limits.level);
    WRITE_NUMBER(constants, workspace, limits.side);
    WRITE_NUMBER(constants, workspace, limits.max_step_change);
    WRITE_NUMBER(constants, workspace, limits.pass_threshold);
    WRITE_CODE(constants, workspace, class_probabilities, "probabilities");
    WRITE_CODE(constants, workspace, values, "values");
    if (workspace->model->case_base) {
        WRITE_CODE(constants, workspace, compute_output, "lw_inference_search_cases");
        append_code(
            constants,
            "    };\n    lw_case_search_init_in_memory(&workspace.search, &lw_exported_cases, "
            "&lw_exported_model.schema, (char *)&memory);\n");
    } else {
        WRITE_CODE(constants, workspace, compute_output, "lw_inference_run_graph");
        WRITE_CODE(constants, workspace, executor.graph, "&lw_exported_model.graph");
        WRITE_CODE(constants, workspace, executor.memory, "(char *)&memory");
        WRITE_CODE(constants, workspace, executor.plan.nodes, "(lw_node_plan *)lw_node_plans");
        WRITE_INTEGER(constants, workspace, executor.plan.scratch_offset);
        append_code(constants, "    };\n");
    }
    append_code(constants, "    return &workspace;\n}\n");
    constants->ram_bytes +=
        output_count * (LW_VALUES_PER_OUTPUT * sizeof(double) + sizeof(float)) + sizeof *workspace;
    constants->flash_bytes += sizeof *workspace; /* its initial value */
}

static lw_status define_self_test(lw_c_constants *constants, const lw_model *model,
                                  lw_error *error) {
    LW_AUTO(lw_self_test_free) lw_self_test test = {0};
    LW_TRY(lw_self_test_init(&test, model, error));
    LW_TRY(lw_self_test_generate(&test, model, error));
    define_array(constants, "lw_self_test_input", ARRAY_DOUBLE, test.input.data,
                 lw_tensor_count_elements(&test.input));
    define_array(constants, "lw_self_test_output", ARRAY_FLOAT, test.expected_output.data,
                 lw_tensor_count_elements(&test.expected_output));
    return LW_OK;
}

lw_status lw_write_c_constants(const lw_model *model, lw_decision_limits limits,
                               lw_c_constants *constants, lw_error *error) {
    const lw_inference_model *inference = &model->inference;
    LW_AUTO(lw_graph_free) lw_graph graph = {0};
    LW_AUTO(lw_executor_free) lw_executor executor = {0};
    constants->max_tensor_count = 1;
    define_name_lists(constants, model);
    LW_TRY(define_self_test(constants, model, error));
    if (inference->case_base)
        define_case_base(constants, inference);
    else
        LW_TRY(define_graph(constants, &inference->graph, &graph, &executor, error));
    define_model(constants, inference);
    define_workspace(constants, &(lw_inference_workspace){
                                    .model = inference, .limits = limits, .executor = executor});
    LW_TRY(lw_buffer_check_allocation(&constants->arrays, error));
    return lw_buffer_check_allocation(&constants->structs, error);
}
