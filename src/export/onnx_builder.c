#include "export/onnx_builder.h"

#include "base/number.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>

#define DATA_TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name
#define ATTRIBUTE_TYPE(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

enum { MAX_INPUT_COUNT = 8, MAX_ATTRIBUTE_COUNT = 12, MAX_LIST_LENGTH = 8 };

typedef struct {
    char text[48];
} identifier;

static void set_out_of_memory(lw_onnx_builder *builder) {
    builder->status =
        builder->status == LW_OK ? lw_fail_out_of_memory(&builder->error) : builder->status;
}

void *lw_onnx_allocate(lw_onnx_builder *builder, size_t count, size_t size) {
    void *allocation =
        builder->status == LW_OK &&
                lw_reserve_capacity(&builder->allocations, &builder->allocation_capacity,
                                    builder->allocation_count + 1, sizeof *builder->allocations)
            ? lw_alloc_zeroed(count, size)
            : NULL;
    if (allocation)
        builder->allocations[builder->allocation_count++] = allocation;
    else
        set_out_of_memory(builder);
    return allocation;
}

void lw_onnx_builder_free(lw_onnx_builder *builder) {
    for (size_t index = 0; index < builder->allocation_count; index++)
        free(builder->allocations[index]);
    free(builder->allocations);
    free(builder->graph.node);
    free(builder->graph.initializer);
    free(builder->values);
    free(builder->numbers);
    lw_string_set_free(&builder->names);
}

static char *copy_string(lw_onnx_builder *builder, const char *text) {
    char *copy = lw_onnx_allocate(builder, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

static char *create_result_name(lw_onnx_builder *builder) {
    identifier name;
    lw_format_string(name.text, sizeof name.text, "v%zu", builder->result_count++);
    return copy_string(builder, name.text);
}

static size_t intern_name(lw_onnx_builder *builder, const char *name) {
    size_t name_count = builder->names.count;
    bool has_capacity = lw_reserve_capacity(&builder->values, &builder->value_capacity,
                                            name_count + 1, sizeof *builder->values) &&
                        lw_reserve_capacity(&builder->numbers, &builder->number_capacity,
                                            name_count + 1, sizeof *builder->numbers);
    size_t name_index = has_capacity ? lw_string_set_add(&builder->names, name) : LW_NONE;
    if (name_index == LW_NONE)
        set_out_of_memory(builder);
    if (name_index == name_count) {
        builder->values[name_index] = NULL;
        builder->numbers[name_index] = 0;
    }
    return name_index;
}

void lw_onnx_set_number(lw_onnx_builder *builder, const char *name, double value) {
    size_t name_index = intern_name(builder, name);
    if (name_index != LW_NONE)
        builder->numbers[name_index] = value;
}

void lw_onnx_set_value(lw_onnx_builder *builder, const char *name, const char *value) {
    size_t name_index = intern_name(builder, name);
    if (name_index != LW_NONE)
        builder->values[name_index] = value;
}

static void set_syntax_error(lw_onnx_builder *builder, const char *location) {
    if (builder->status == LW_OK)
        builder->status =
            lw_fail(&builder->error, LW_BAD_DATA,
                    "invalid ONNX formula: syntax error or undefined name at '%.40s'", location);
}

static double get_number(lw_onnx_builder *builder, const char *name) {
    size_t name_index = lw_string_set_find(&builder->names, name);
    if (name_index == LW_NONE)
        set_syntax_error(builder, name);
    return name_index == LW_NONE ? 0 : builder->numbers[name_index];
}

static Onnx__TensorProto *add_constant(lw_onnx_builder *builder, int type, const void *values,
                                       size_t rank, const size_t *dimensions) {
    Onnx__TensorProto *tensor =
        lw_onnx_allocate(builder, 1, sizeof *tensor + rank * sizeof(int64_t));
    if (!tensor || !lw_reserve_capacity(&builder->graph.initializer, &builder->constant_capacity,
                                        builder->graph.n_initializer + 1, sizeof(void *))) {
        set_out_of_memory(builder);
        return NULL;
    }
    onnx__tensor_proto__init(tensor);
    tensor->name = create_result_name(builder);
    tensor->has_data_type = true;
    tensor->data_type = type;
    tensor->n_dims = rank;
    tensor->dims = (int64_t *)(tensor + 1);
    tensor->has_raw_data = type != DATA_TYPE(STRING);
    tensor->raw_data =
        (ProtobufCBinaryData){.len = type == DATA_TYPE(FLOAT) || type == DATA_TYPE(INT32) ? 4 : 8,
                              .data = (uint8_t *)values};
    for (size_t index = 0; index < rank; index++) {
        tensor->dims[index] = (int64_t)dimensions[index];
        tensor->raw_data.len *= dimensions[index];
    }
    return builder->graph.initializer[builder->graph.n_initializer++] = tensor;
}

static const char *get_tensor_name(const Onnx__TensorProto *tensor) {
    return tensor ? tensor->name : "";
}

Onnx__TensorProto *lw_onnx_add_array(lw_onnx_builder *builder, const char *name,
                                     Onnx__TensorProto__DataType type, const void *values,
                                     size_t count) {
    Onnx__TensorProto *list = add_constant(builder, type, values, 1, &count);
    lw_onnx_set_value(builder, name, get_tensor_name(list));
    return list;
}

void lw_onnx_add_strings(lw_onnx_builder *builder, const char *name, const char *const *strings,
                         size_t count) {
    ProtobufCBinaryData *items = lw_onnx_allocate(builder, count, sizeof *items);
    Onnx__TensorProto *list = lw_onnx_add_array(builder, name, DATA_TYPE(STRING), NULL, count);
    if (!items || !list)
        return;
    for (size_t index = 0; index < count; index++)
        items[index] = lw_onnx_wrap_string(strings[index]);
    list->string_data = items;
    list->n_string_data = count;
}

void lw_onnx_begin_node(lw_onnx_builder *builder, const lw_node *node) {
    builder->node = node;
    memset(builder->tensors, 0, sizeof builder->tensors);
    for (size_t index = 0; node && index < LW_MAX_NODE_SETTINGS && node->op->settings[index].name;
         index++)
        lw_onnx_set_number(builder, node->op->settings[index].name, node->settings[index]);
}

const char *lw_onnx_get_value(lw_onnx_builder *builder, const char *name) {
    static const int types[] = {
        [LW_F32] = DATA_TYPE(FLOAT), [LW_I32] = DATA_TYPE(INT32), [LW_F64] = DATA_TYPE(DOUBLE)};
    for (size_t index = 0; builder->node && index < builder->node->tensor_count; index++) {
        const lw_tensor *tensor = &builder->node->tensors[index];
        size_t dimensions[] = {tensor->matrix_count, tensor->row_count, tensor->column_count};
        if (strcmp(tensor->name, name) != 0 ||
            (tensor->layer_number && (double)tensor->layer_number != get_number(builder, "layer")))
            continue;
        if (!builder->tensors[index])
            builder->tensors[index] = get_tensor_name(
                add_constant(builder, types[tensor->type], tensor->data, 2 + !!tensor->matrix_count,
                             dimensions + !tensor->matrix_count));
        return builder->tensors[index];
    }
    size_t name_index = lw_string_set_find(&builder->names, name);
    if (name_index != LW_NONE && builder->values[name_index])
        return builder->values[name_index];
    set_syntax_error(builder, name);
    return "";
}

static void add_node(lw_onnx_builder *builder, const char *op, const char *const *inputs,
                     size_t input_count) {
    size_t output_count = strcmp(op, "TopK") == 0 ? 2 : 1;
    Onnx__NodeProto *node = lw_onnx_allocate(
        builder, 1,
        sizeof *node + (input_count + output_count + MAX_ATTRIBUTE_COUNT) * sizeof(void *));
    if (!node || !lw_reserve_capacity(&builder->graph.node, &builder->node_capacity,
                                      builder->graph.n_node + 1, sizeof(void *))) {
        set_out_of_memory(builder);
        return;
    }
    onnx__node_proto__init(node);
    node->op_type = copy_string(builder, op);
    node->n_input = input_count;
    node->input = memcpy(node + 1, inputs, input_count * sizeof *inputs);
    node->n_output = output_count;
    node->output = node->input + input_count;
    node->attribute = (Onnx__AttributeProto **)(node->output + output_count);
    for (size_t index = 0; index < output_count; index++)
        node->output[index] = create_result_name(builder);
    builder->graph.node[builder->graph.n_node++] = node;
}

static const char *get_last_result(const lw_onnx_builder *builder) {
    return builder->status == LW_OK ? builder->graph.node[builder->graph.n_node - 1]->output[0]
                                    : "";
}

Onnx__AttributeProto *lw_onnx_add_attribute(lw_onnx_builder *builder, const char *name,
                                            Onnx__AttributeProto__AttributeType type) {
    Onnx__AttributeProto *attribute = lw_onnx_allocate(builder, 1, sizeof *attribute);
    if (!attribute)
        return NULL;
    onnx__attribute_proto__init(attribute);
    attribute->name = copy_string(builder, name);
    attribute->has_type = true;
    attribute->type = type;
    Onnx__NodeProto *node = builder->graph.node[builder->graph.n_node - 1];
    return node->attribute[node->n_attribute++] = attribute;
}

static char peek_character(lw_onnx_builder *builder) {
    builder->cursor += strspn(builder->cursor, " ");
    return (char)(builder->status == LW_OK ? *builder->cursor : '\0');
}

static bool accept_character(lw_onnx_builder *builder, char character) {
    bool is_match = peek_character(builder) == character;
    builder->cursor += is_match;
    return is_match;
}

static void expect_character(lw_onnx_builder *builder, char character) {
    if (!accept_character(builder, character))
        set_syntax_error(builder, builder->cursor);
}

static identifier parse_identifier(lw_onnx_builder *builder) {
    identifier name;
    peek_character(builder);
    size_t length =
        strspn(builder->cursor, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    lw_format_string(name.text, sizeof name.text, "%.*s", (int)length, builder->cursor);
    if (!length)
        set_syntax_error(builder, builder->cursor);
    builder->cursor += length;
    return name;
}

static bool is_at_number(lw_onnx_builder *builder) {
    return peek_character(builder) && strchr("$-0123456789", *builder->cursor);
}

static double parse_number(lw_onnx_builder *builder) {
    double sign = accept_character(builder, '-') ? -1 : 1;
    double value = 0;
    if (accept_character(builder, '$'))
        return sign * get_number(builder, parse_identifier(builder).text);
    size_t length = 0;
    while ((builder->cursor[length] && strchr("0123456789e", builder->cursor[length])) ||
           (length && builder->cursor[length] == '-' && builder->cursor[length - 1] == 'e') ||
           (builder->cursor[length] == '.' && !strchr("fd", builder->cursor[length + 1])))
        length++;
    if (!lw_number_parse(builder->cursor, length, '.', &value))
        set_syntax_error(builder, builder->cursor);
    builder->cursor += length;
    return sign * value;
}

/* The cursor is after the opening bracket. */
static int64_t *parse_list(lw_onnx_builder *builder, size_t *count) {
    int64_t *items = lw_onnx_allocate(builder, MAX_LIST_LENGTH, sizeof *items);
    for (*count = 0;
         items && *count < MAX_LIST_LENGTH && (!*count || accept_character(builder, ','));)
        items[(*count)++] = (int64_t)parse_number(builder);
    expect_character(builder, ']');
    return items;
}

static const char *parse_constant(lw_onnx_builder *builder) {
    size_t count;
    if (accept_character(builder, '[')) {
        const int64_t *items = parse_list(builder, &count);
        return get_tensor_name(add_constant(builder, DATA_TYPE(INT64), items, 1, &count));
    }
    double value = parse_number(builder);
    int type = !accept_character(builder, '.') ? DATA_TYPE(INT64)
               : *builder->cursor++ == 'f'     ? DATA_TYPE(FLOAT)
                                               : DATA_TYPE(DOUBLE);
    union {
        int64_t as_int64;
        float as_float;
        double as_double;
    } *scalar = lw_onnx_allocate(builder, 1, sizeof *scalar);
    if (scalar && type == DATA_TYPE(INT64))
        scalar->as_int64 = (int64_t)value;
    else if (scalar && type == DATA_TYPE(FLOAT))
        scalar->as_float = (float)value;
    else if (scalar)
        scalar->as_double = value;
    return get_tensor_name(add_constant(builder, type, scalar, 0, NULL));
}

static void parse_attributes(lw_onnx_builder *builder) {
    do {
        identifier name = parse_identifier(builder);
        expect_character(builder, '=');
        Onnx__AttributeProto *attribute =
            lw_onnx_add_attribute(builder, name.text,
                                  accept_character(builder, '[') ? ATTRIBUTE_TYPE(INTS)
                                  : is_at_number(builder)        ? ATTRIBUTE_TYPE(INT)
                                                                 : ATTRIBUTE_TYPE(STRING));
        if (!attribute)
            return;
        attribute->has_i = attribute->type == ATTRIBUTE_TYPE(INT);
        attribute->has_s = attribute->type == ATTRIBUTE_TYPE(STRING);
        if (attribute->has_i)
            attribute->i = (int64_t)parse_number(builder);
        else if (attribute->has_s)
            attribute->s =
                lw_onnx_wrap_string(copy_string(builder, parse_identifier(builder).text));
        else
            attribute->ints = parse_list(builder, &attribute->n_ints);
    } while (accept_character(builder, ','));
    expect_character(builder, '>');
}

static const char *parse_sum(lw_onnx_builder *builder);

/* NOLINTNEXTLINE(misc-no-recursion): formulas nest, and all are in the source */
static const char *parse_call(lw_onnx_builder *builder, const char *op) {
    const char *attributes = accept_character(builder, '<') ? builder->cursor : NULL;
    builder->cursor = attributes ? attributes + strcspn(attributes, "(") : builder->cursor;
    const char *inputs[MAX_INPUT_COUNT];
    size_t input_count = 0;
    expect_character(builder, '(');
    do
        inputs[input_count++] = parse_sum(builder);
    while (input_count < MAX_INPUT_COUNT && accept_character(builder, ','));
    expect_character(builder, ')');
    const char *end = builder->cursor;
    if (strcmp(op, "List") == 0) {
        builder->cursor = "[1]";
        inputs[1] = parse_constant(builder);
        input_count = 2;
        op = "Reshape";
    }
    const char *cast = strcmp(op, "Float") == 0    ? "to=1>"
                       : strcmp(op, "Long") == 0   ? "to=7>"
                       : strcmp(op, "Double") == 0 ? "to=11>"
                                                   : NULL;
    add_node(builder, cast ? "Cast" : op, inputs, input_count);
    builder->cursor = cast ? cast : attributes;
    if (builder->cursor)
        parse_attributes(builder);
    builder->cursor = end;
    return get_last_result(builder);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *parse_factor(lw_onnx_builder *builder) {
    if (is_at_number(builder) || peek_character(builder) == '[')
        return parse_constant(builder);
    if (accept_character(builder, '(')) {
        const char *inner = parse_sum(builder);
        expect_character(builder, ')');
        return inner;
    }
    identifier name = parse_identifier(builder);
    return peek_character(builder) == '(' || peek_character(builder) == '<'
               ? parse_call(builder, name.text)
           : strcmp(name.text, "_") == 0 ? ""
                                         : lw_onnx_get_value(builder, name.text);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *parse_product(lw_onnx_builder *builder) {
    const char *value = parse_factor(builder);
    for (bool is_product;
         (is_product = accept_character(builder, '*')) || accept_character(builder, '/');
         value = get_last_result(builder))
        add_node(builder, is_product ? "Mul" : "Div",
                 (const char *[]){value, parse_factor(builder)}, 2);
    return value;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *parse_sum(lw_onnx_builder *builder) {
    const char *value = parse_product(builder);
    for (bool is_sum; (is_sum = accept_character(builder, '+')) || accept_character(builder, '-');
         value = get_last_result(builder))
        add_node(builder, is_sum ? "Add" : "Sub", (const char *[]){value, parse_product(builder)},
                 2);
    return value;
}

void lw_onnx_add_formulas(lw_onnx_builder *builder, const char *formulas, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, formulas);
    lw_format_va_list(text, sizeof text, formulas, arguments);
    va_end(arguments);
    for (builder->cursor = text; peek_character(builder); expect_character(builder, ';')) {
        identifier name = parse_identifier(builder);
        expect_character(builder, '=');
        lw_onnx_set_value(builder, name.text, parse_sum(builder));
    }
    builder->cursor = NULL;
}
