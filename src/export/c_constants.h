/* A model as the constant data of a C program. */
#pragma once

#include "inference/alarm.h"
#include "model/model.h"

/* Start it zeroed, except for the prefix. */
typedef struct {
    const char *prefix; /* of the export's public names; borrowed */
    lw_buffer arrays;   /* C code: the arrays of numbers and names */
    /* Input for lw_eliminate_dead_code: the library's structs, which point into the arrays, and the
     * function lw_get_exported_workspace */
    lw_buffer structs;
    size_t max_tensor_count; /* of a node; at least 1 */
    size_t flash_bytes;      /* estimated, without the code */
    size_t ram_bytes;        /* estimated, without the stack */
} lw_c_constants;

/* Fills `constants` with `model`, `limits` and a self-test. Free it even if this fails. */
lw_status lw_write_c_constants(const lw_model *model, lw_decision_limits limits,
                               lw_c_constants *constants, lw_error *error);

/* Frees the buffers of `constants`. */
static inline void lw_c_constants_free(lw_c_constants *constants) {
    lw_buffer_free(&constants->arrays);
    lw_buffer_free(&constants->structs);
}
