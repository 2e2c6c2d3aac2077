#include "call_context.h"

#include "platform/clock.h"

#include <string.h>

static const double signal_check_interval_seconds = 0.05;

PyObject *raise_error(lw_status status, const lw_error *error) {
    PyObject *type = status == LW_NO_MEMORY   ? PyExc_MemoryError
                     : status == LW_IO_FAILED ? PyExc_OSError
                                              : PyExc_ValueError;
    return PyErr_Occurred() ? NULL : PyErr_Format(type, "%s", error->message);
}

/* Cancels the call if a Python signal handler raises an exception, such as KeyboardInterrupt. */
static bool handle_progress(void *user_data, const char *stage, double fraction,
                            const char *detail) {
    (void)stage;
    (void)fraction;
    (void)detail;
    call_context *call = user_data;
    double now = lw_get_monotonic_seconds();
    if (now < call->last_signal_check_seconds + signal_check_interval_seconds)
        return true;
    PyGILState_STATE gil_state = PyGILState_Ensure();
    bool should_continue = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    PyGILState_Release(gil_state);
    call->last_signal_check_seconds = should_continue ? now : 0;
    return should_continue;
}

static void handle_note(void *user_data, const char *note) {
    const call_context *call = user_data;
    PyGILState_STATE gil_state = PyGILState_Ensure();
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(call->note_callback, "y", note));
    PyGILState_Release(gil_state);
}

void *allocate_for_call(call_context *call, Py_ssize_t item_count, size_t item_size) {
    PyObject *block = item_count < 0
                          ? NULL
                          : PyObject_CallFunction((PyObject *)&PyByteArray_Type, "n",
                                                  (item_count + 1) * (Py_ssize_t)item_size);
    void *memory = block && PyList_Append(call->retained_objects, block) == 0
                       ? PyByteArray_AsString(block)
                       : NULL;
    Py_XDECREF(block);
    return memory;
}

bool get_float64_buffer(PyObject *array, int flags, Py_buffer *view) {
    if (PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags) != 0)
        return false;
    if (strcmp(view->format, "d") == 0)
        return true;
    PyErr_Format(PyExc_TypeError, "expected an array of float64 (format 'd'); got format '%s'",
                 view->format);
    PyBuffer_Release(view);
    return false;
}

bool retain_float64_array(call_context *call, PyObject *array, Py_buffer *buffer,
                          Py_ssize_t shape[3]) {
    PyObject *memory_view = PyMemoryView_FromObject(array);
    Py_buffer view;
    bool succeeded = memory_view && PyList_Append(call->retained_objects, memory_view) == 0 &&
                     get_float64_buffer(memory_view, 0, &view);
    Py_XDECREF(memory_view);
    if (!succeeded)
        return false;
    for (int i = 0; i < 3; i++)
        shape[i] = i < view.ndim ? view.shape[i] : 1;
    *buffer = view;
    PyBuffer_Release(&view);
    return true;
}

/* Converts a (name, numbers, strings or None) tuple. `*row_count` is SIZE_MAX before the first. */
static bool read_column(call_context *call, PyObject *column, lw_array *array, size_t *row_count) {
    PyObject *numbers;
    PyObject *strings;
    Py_buffer buffer;
    Py_ssize_t shape[3];
    if (!PyArg_ParseTuple(column, "sOO", &array->name, &numbers, &strings) ||
        !retain_float64_array(call, numbers, &buffer, shape))
        return false;
    size_t length = (size_t)buffer.len / sizeof(double);
    if (*row_count != SIZE_MAX && *row_count != length)
        return PyErr_Format(
            PyExc_ValueError,
            "column '%s' differs in length from the previous columns: expected %zu rows, got %zu",
            array->name, *row_count, length);
    *row_count = length;
    array->numbers = buffer.buf;
    if (strings == Py_None)
        return true;
    const char **utf8_strings =
        allocate_for_call(call, PyTuple_Size(strings), sizeof *utf8_strings);
    for (Py_ssize_t i = 0; utf8_strings && i < PyTuple_Size(strings) && !PyErr_Occurred(); i++)
        utf8_strings[array->text_count++] =
            PyUnicode_AsUTF8AndSize(PyTuple_GetItem(strings, i), NULL);
    array->texts = utf8_strings;
    return !PyErr_Occurred();
}

static bool attach_table(call_context *call, const char *name, PyObject *columns) {
    lw_array *arrays = allocate_for_call(call, PyTuple_Size(columns), sizeof *arrays);
    if (!arrays)
        return false;
    size_t row_count = SIZE_MAX;
    for (Py_ssize_t i = 0; i < PyTuple_Size(columns); i++)
        if (!read_column(call, PyTuple_GetItem(columns, i), &arrays[i], &row_count))
            return false;
    lw_status status = lw_options_attach_table(
        call->options, name, arrays, (size_t)PyTuple_Size(columns), row_count, &call->error);
    return status == LW_OK || raise_error(status, &call->error);
}

bool begin_call(call_context *call, PyObject *option_pairs) {
    call->retained_objects = PyList_New(0);
    lw_status status = lw_options_new(&call->options, &call->error);
    for (Py_ssize_t i = 0;
         call->retained_objects && status == LW_OK && i < PyTuple_Size(option_pairs); i++) {
        const char *name;
        PyObject *value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(option_pairs, i), "sO", &name, &value))
            return false;
        const char *text = PyTuple_Check(value) ? NULL : PyUnicode_AsUTF8AndSize(value, NULL);
        if (PyErr_Occurred() || (!text && !attach_table(call, name, value)))
            return false;
        status = text ? lw_options_set(call->options, name, text, &call->error) : LW_OK;
    }
    if (status != LW_OK)
        return raise_error(status, &call->error);
    lw_options_listen(call->options, handle_progress, handle_note, call);
    return !PyErr_Occurred();
}

PyObject *end_call(call_context *call, PyObject *result) {
    lw_options_free(call->options);
    Py_XDECREF(call->retained_objects);
    if (!PyErr_Occurred())
        return result;
    Py_XDECREF(result);
    return NULL;
}
