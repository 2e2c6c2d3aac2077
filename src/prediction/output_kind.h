/* What a model outputs for one example. This is the index of the descriptor tables for the result
 * columns, the explanations and the charts. */
#pragma once

#include "data/schema.h"

typedef enum {
    LW_OUTPUT_CLASS,    /* one probability per class */
    LW_OUTPUT_VALUE,    /* one number */
    LW_OUTPUT_FORECAST, /* one number per step of the horizon */
    LW_OUTPUT_KIND_COUNT
} lw_output_kind;

/* Returns the output kind of a model with `schema`. */
static inline lw_output_kind lw_get_output_kind(const lw_schema *schema) {
    if (schema->has_classes)
        return LW_OUTPUT_CLASS;
    return schema->kind == LW_INPUT_SERIES ? LW_OUTPUT_FORECAST : LW_OUTPUT_VALUE;
}
