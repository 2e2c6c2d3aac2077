/* The library's own inference sources, embedded as text for the C export. cmake/export.cmake lists
 * them. Every search of that text is here, and fails with a message if it finds nothing. */
#pragma once

#include "base/buffer.h"
#include "graph/operator.h"

/* Appends the sources to `sources`, in the form that lw_eliminate_dead_code reads. A node holds
 * `max_tensor_count` tensors, and the table lw_plain_kernels has only the members that the C code
 * `callers` refers to. */
lw_status lw_append_runtime_sources(size_t max_tensor_count, const char *callers,
                                    lw_buffer *sources, lw_error *error);
/* Appends to `sources` the definition of an lw_operator named `symbol` that has only the forward
 * pass of `op`. It is placed in the scope of the file that defines `op`. */
lw_status lw_append_forward_operator(const lw_operator *op, const char *symbol, lw_buffer *sources,
                                     lw_error *error);
