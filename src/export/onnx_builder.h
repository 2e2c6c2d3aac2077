/* Building an ONNX graph from short formulas, such as
 *
 *     y = Softmax<axis=-1>(MatMul(x, weights) + bias * $power.f);
 *
 * A name is an earlier result or a tensor of the current node; _ omits an optional input. $name is
 * one of the node's settings or a number that was set. A number is an int64 unless it ends in .f or
 * .d, and [1, 2] is an int64 array. Float, Double and Long are casts, and List reshapes a scalar to
 * an array of one element. */
#pragma once

#include "base/string_set.h"
#include "graph/operator.h"

#include <onnx.pb-c.h>

/* Start it zeroed, but for the graph's initializer. It records its first failure in `status`, after
 * which every function here does nothing. */
typedef struct {
    Onnx__GraphProto graph;
    size_t node_capacity;
    size_t constant_capacity;
    const lw_node *node;                      /* the one being translated; may be NULL */
    const char *tensors[LW_MAX_NODE_TENSORS]; /* the ONNX names of its tensors, once added */
    lw_string_set names;                      /* the symbol table of the formulas */
    const char **values;                      /* for each name: its ONNX name, or NULL */
    double *numbers;                          /* for each name: the value of $name */
    size_t value_capacity;
    size_t number_capacity;
    void **allocations; /* all the memory that it owns */
    size_t allocation_count;
    size_t allocation_capacity;
    size_t result_count;
    const char *cursor; /* in the formula being parsed */
    lw_status status;
    lw_error error;
} lw_onnx_builder;

/* Adds the nodes of the printf-formatted `formulas`, each of the form "name = expression;". */
void lw_onnx_add_formulas(lw_onnx_builder *builder, const char *formulas, ...) LW_PRINTF(2, 3);
/* Sets the number that $`name` stands for. */
void lw_onnx_set_number(lw_onnx_builder *builder, const char *name, double value);
/* Binds `name` to the ONNX value `value`, a string that must outlive the builder. */
void lw_onnx_set_value(lw_onnx_builder *builder, const char *name, const char *value);
/* Returns the ONNX name of the tensor or result `name`, borrowed; fails if there is none. */
const char *lw_onnx_get_value(lw_onnx_builder *builder, const char *name);
/* Binds the names of the tensors and settings of `node`, which may be NULL. */
void lw_onnx_begin_node(lw_onnx_builder *builder, const lw_node *node);

/* Returns `count` zeroed elements of `size` bytes that the builder owns; NULL after a failure. */
void *lw_onnx_allocate(lw_onnx_builder *builder, size_t count, size_t size);
/* Binds `name` to a constant of `count` `values`, which must outlive the builder. Returns the
 * constant, or NULL after a failure. */
Onnx__TensorProto *lw_onnx_add_array(lw_onnx_builder *builder, const char *name,
                                     Onnx__TensorProto__DataType type, const void *values,
                                     size_t count);
/* Binds `name` to a constant of `count` strings, whose characters must outlive the builder. */
void lw_onnx_add_strings(lw_onnx_builder *builder, const char *name, const char *const *strings,
                         size_t count);
/* Adds an attribute to the last node, and returns it for its value to be set; NULL after a failure.
 */
Onnx__AttributeProto *lw_onnx_add_attribute(lw_onnx_builder *builder, const char *name,
                                            Onnx__AttributeProto__AttributeType type);
/* Frees all that `builder` owns, including its graph's nodes. */
void lw_onnx_builder_free(lw_onnx_builder *builder);

/* Returns a protobuf string that borrows `text`. */
static inline ProtobufCBinaryData lw_onnx_wrap_string(const char *text) {
    return (ProtobufCBinaryData){.len = strlen(text), .data = (uint8_t *)text};
}
