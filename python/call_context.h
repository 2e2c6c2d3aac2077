/* The options, callbacks and argument memory of one library call from Python. The caller holds the
 * GIL. A function that returns NULL or false has set a Python exception. */
#pragma once

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "linewise.h"

/* Initialize it to zero, and set `note_callback` before begin_call. */
typedef struct {
    lw_options *options;
    PyObject *retained_objects; /* a list that keeps the memory of the arguments alive */
    PyObject *note_callback;    /* borrowed */
    double last_signal_check_seconds;
    lw_error error;
} call_context;

/* Raises the exception for `status`, unless a callback has already raised one. Returns NULL. */
PyObject *raise_error(lw_status status, const lw_error *error);
/* Each of `option_pairs` is a name with either the option's text or a table to attach. Call
 * end_call even after a failure. */
bool begin_call(call_context *call, PyObject *option_pairs);
/* Frees `call`. Returns `result`, or releases it and returns NULL if an exception is set. */
PyObject *end_call(call_context *call, PyObject *result);
/* Allocates `item_count` + 1 zeroed items, which are valid until end_call. */
void *allocate_for_call(call_context *call, Py_ssize_t item_count, size_t item_size);
/* Gets the buffer of a C-contiguous float64 `array`. The caller releases `view`. */
bool get_float64_buffer(PyObject *array, int flags, Py_buffer *view);
/* Sets `buffer->buf` and `buffer->len`, which are valid until end_call because `call` retains a
 * memoryview of `array`. Pads `shape` with 1 to three dimensions. */
bool retain_float64_array(call_context *call, PyObject *array, Py_buffer *buffer,
                          Py_ssize_t shape[3]);
