/* The Python binding of liblinewise's public API. linewise/_native.pyi declares its types. The GIL
 * is released around every library call. */
#include "call_context.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IDLE_WORKSPACES = 16 };

static const char capsule_name[] = "linewise";

/* The content of a model's capsule. The GIL protects the pool of idle workspaces. */
typedef struct {
    lw_model *model;
    size_t input_count;
    size_t output_count;
    lw_workspace *idle_workspaces[MAX_IDLE_WORKSPACES];
    size_t idle_count;
} model_handle;

static void free_handle(PyObject *capsule) {
    model_handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    while (handle->idle_count)
        lw_workspace_free(handle->idle_workspaces[--handle->idle_count]);
    lw_model_free(handle->model);
    free(handle);
}

/* Takes ownership of `model`. */
static PyObject *wrap_model(lw_model *model) {
    model_handle *handle = calloc(1, sizeof *handle);
    PyObject *capsule = handle ? PyCapsule_New(handle, capsule_name, free_handle) : NULL;
    if (!capsule) {
        free(handle);
        lw_model_free(model);
        return PyErr_NoMemory();
    }
    handle->model = model;
    handle->output_count = lw_model_outputs(model);
    while (lw_model_input_at(model, handle->input_count))
        handle->input_count++;
    return capsule;
}

/* An "O&" converter from a capsule or None to a model_handle pointer. */
static int convert_to_handle(PyObject *capsule, void *address) {
    *(model_handle **)address =
        capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, capsule_name);
    return !PyErr_Occurred();
}

/* Returns a dict from each column's name to the list of its cells. */
static PyObject *build_column_dict(const lw_predictions *rows) {
    PyObject *columns = PyDict_New();
    Py_ssize_t row_count = (Py_ssize_t)lw_predictions_rows(rows);
    for (size_t i = 0; !PyErr_Occurred() && lw_predictions_column_at(rows, i); i++) {
        PyObject *cells = PyList_New(row_count);
        for (Py_ssize_t row = 0; !PyErr_Occurred() && row < row_count; row++) {
            double number;
            const char *text = lw_predictions_cell(rows, (size_t)row, i, &number);
            PyList_SetItem(cells, row,
                           text            ? PyUnicode_FromString(text)
                           : isnan(number) ? Py_NewRef(Py_None)
                                           : PyFloat_FromDouble(number));
        }
        if (!PyErr_Occurred())
            PyDict_SetItemString(columns, lw_predictions_column_at(rows, i), cells);
        Py_XDECREF(cells);
    }
    return columns;
}

/* The outputs of an operation. Each operation sets only some members. */
typedef struct {
    lw_model *model;
    lw_report *report;
    lw_predictions *rows;
    void *bytes;
    size_t length;
} operation_result;

/* `arguments` is NULL-terminated. `byte_count` is the length of the argument of "from_bytes". */
static lw_status dispatch_operation(const char *operation, const lw_model *model,
                                    const char *const *arguments, size_t byte_count,
                                    call_context *call, operation_result *result) {
    lw_error *error = &call->error;
    const lw_options *options = call->options;
    if (strcmp(operation, "load") == 0)
        return lw_model_load(*arguments, &result->model, error);
    if (strcmp(operation, "from_bytes") == 0)
        return lw_model_from_bytes(*arguments, byte_count, &result->model, error);
    if (strcmp(operation, "train") == 0 && *arguments && arguments[1])
        return lw_train(arguments[0], arguments[1], options, &result->model, error);
    if (strcmp(operation, "rank") == 0)
        return lw_rank(*arguments, options, &result->report, error);
    if (strcmp(operation, "describe") == 0)
        return lw_model_describe(model, &result->report, error);
    if (strcmp(operation, "report") == 0)
        return lw_model_report(model, options, error);
    if (strcmp(operation, "to_bytes") == 0)
        return lw_model_to_bytes(model, &result->bytes, &result->length, error);
    if (strcmp(operation, "save") == 0)
        return lw_model_save(model, *arguments, error);
    if (strcmp(operation, "export") == 0)
        return lw_model_export(model, *arguments, options, error);
    if (strcmp(operation, "predict") == 0)
        return lw_predict_data(model, *arguments, options, &result->rows, error);
    if (strcmp(operation, "evaluate") == 0)
        return lw_evaluate(model, *arguments, options, &result->report, error);
    if (strcmp(operation, "match") == 0)
        return lw_match(model, *arguments, options, &result->report, &result->rows, error);
    return lw_retrieve(model, arguments, options, &result->report, error);
}

/* The library ignores the options of other calls. Keyword arguments belong to one call, so here
 * such an option is an error, as it is on the command line. */
static bool check_options(const char *operation, PyObject *option_pairs) {
    static const struct {
        const char *name;
        unsigned option_mask;
    } operations[] = {{"train", LW_FOR_TRAIN},     {"rank", LW_FOR_RANK},
                      {"predict", LW_FOR_PREDICT}, {"evaluate", LW_FOR_EVALUATE},
                      {"match", LW_FOR_MATCH},     {"retrieve", LW_FOR_RETRIEVE},
                      {"export", LW_FOR_EXPORT}};
    unsigned option_mask = 0;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operation, operations[i].name) == 0)
            option_mask = operations[i].option_mask;
    const lw_option_info *option;
    for (size_t i = 0; option_mask && (option = lw_option_at(i)); i++) {
        if (!option->uses || (option->uses & option_mask))
            continue;
        for (Py_ssize_t k = 0; k < PyTuple_Size(option_pairs); k++) {
            PyObject *name = PyTuple_GetItem(PyTuple_GetItem(option_pairs, k), 0);
            if (PyUnicode_CompareWithASCIIString(name, option->name) == 0)
                return PyErr_Format(PyExc_ValueError, "--%s is not an option of %s", option->name,
                                    operation);
        }
    }
    return true;
}

/* Converts `result` to one Python object, and frees or takes ownership of its members. */
static PyObject *convert_result(lw_status status, operation_result result, const lw_error *error) {
    PyObject *object = status != LW_OK ? raise_error(status, error)
                       : result.model  ? wrap_model(result.model)
                       : result.report ? PyUnicode_FromString(lw_report_json(result.report))
                       : result.rows
                           ? build_column_dict(result.rows)
                           : PyBytes_FromStringAndSize(result.bytes, (Py_ssize_t)result.length);
    lw_report_free(result.report);
    lw_predictions_free(result.rows);
    free(result.bytes);
    return object;
}

static PyObject *run_operation(PyObject *module, PyObject *parameters) {
    (void)module;
    const char *operation;
    model_handle *handle;
    PyObject *argument_tuple;
    PyObject *option_pairs;
    call_context call = {0};
    if (!PyArg_ParseTuple(parameters, "sO&O!O!O", &operation, convert_to_handle, &handle,
                          &PyTuple_Type, &argument_tuple, &PyTuple_Type, &option_pairs,
                          &call.note_callback) ||
        !begin_call(&call, option_pairs) || !check_options(operation, option_pairs))
        return end_call(&call, NULL);
    Py_ssize_t byte_count = 0;
    char **arguments = allocate_for_call(&call, PyTuple_Size(argument_tuple), sizeof *arguments);
    /* Without a length pointer, Python rejects an argument that contains a NUL. */
    for (Py_ssize_t i = 0; !PyErr_Occurred() && i < PyTuple_Size(argument_tuple); i++)
        PyBytes_AsStringAndSize(PyTuple_GetItem(argument_tuple, i), &arguments[i],
                                strcmp(operation, "from_bytes") == 0 ? &byte_count : NULL);
    if (PyErr_Occurred())
        return end_call(&call, NULL);
    operation_result result = {0};
    PyThreadState *thread_state = PyEval_SaveThread();
    lw_status status =
        dispatch_operation(operation, handle ? handle->model : NULL, (const char *const *)arguments,
                           (size_t)byte_count, &call, &result);
    PyEval_RestoreThread(thread_state);
    return end_call(&call, convert_result(status, result, &call.error));
}

/* The number of cases of one kind in a call, and the first one's index and note. */
typedef struct {
    size_t count;
    size_t first_index;
    lw_error first_note;
} case_tally;

/* Collects the predictions of one call. */
typedef struct {
    double *values; /* [case][output]; not owned */
    size_t output_count;
    case_tally unsure; /* includes the unpredicted cases */
    case_tally unpredicted;
} prediction_collector;

static void count_case(case_tally *tally, size_t index, const char *note) {
    if (tally->count++)
        return;
    tally->first_index = index;
    snprintf(tally->first_note.message, sizeof tally->first_note.message, "%s", note);
}

static void collect_prediction(void *user_data, size_t index, const lw_answer *prediction) {
    prediction_collector *collector = user_data;
    if (prediction->values)
        memcpy(collector->values + index * collector->output_count, prediction->values,
               collector->output_count * sizeof(double));
    else
        count_case(&collector->unpredicted, index, prediction->note);
    if (strcmp(prediction->verdict, "unsure") == 0)
        count_case(&collector->unsure, index, prediction->note);
}

static PyObject *build_tally(const case_tally *tally) {
    const char *note = tally->first_note.message;
    return Py_BuildValue("nnN", (Py_ssize_t)tally->count, (Py_ssize_t)tally->first_index,
                         PyUnicode_DecodeUTF8(note, (Py_ssize_t)strlen(note), "replace"));
}

/* Returns None if no case is unsure. */
static PyObject *build_tallies(const prediction_collector *collector) {
    return collector->unsure.count ? Py_BuildValue("NN", build_tally(&collector->unsure),
                                                   build_tally(&collector->unpredicted))
                                   : Py_NewRef(Py_None);
}

/* Checks the input count of `shape`, and that `output` can hold the values of `case_count` cases.
 */
static bool check_shapes(const model_handle *handle, const Py_ssize_t *shape, size_t case_count,
                         const Py_buffer *output) {
    if ((size_t)shape[1] != handle->input_count)
        return PyErr_Format(PyExc_ValueError, "the model expects %zu inputs per case; got %zd",
                            handle->input_count, shape[1]);
    return case_count * handle->output_count * sizeof(double) <= (size_t)output->len ||
           PyErr_Format(PyExc_ValueError,
                        "the output array must have at least the shape (%zu, %zu)", case_count,
                        handle->output_count);
}

static PyObject *predict_with_workspace(model_handle *handle, const Py_buffer *input,
                                        prediction_collector *collector) {
    lw_workspace *workspace =
        handle->idle_count ? handle->idle_workspaces[--handle->idle_count] : NULL;
    lw_answer prediction;
    lw_error error;
    PyThreadState *thread_state = PyEval_SaveThread();
    lw_status status = workspace ? LW_OK : lw_workspace_new(handle->model, &workspace, &error);
    if (status == LW_OK) {
        if (lw_predict(workspace, input->buf, (size_t)input->shape[2], &prediction, &error) !=
            LW_OK)
            prediction = (lw_answer){.verdict = "unsure", .note = error.message};
        collect_prediction(collector, 0, &prediction);
    }
    PyEval_RestoreThread(thread_state);
    if (workspace && handle->idle_count < MAX_IDLE_WORKSPACES)
        handle->idle_workspaces[handle->idle_count++] = workspace;
    else
        lw_workspace_free(workspace);
    return status == LW_OK ? build_tallies(collector) : raise_error(status, &error);
}

static PyObject *predict_case(PyObject *module, PyObject *const *parameters,
                              Py_ssize_t parameter_count) {
    (void)module;
    model_handle *handle =
        parameter_count == 3 ? PyCapsule_GetPointer(parameters[0], capsule_name) : NULL;
    Py_buffer input = {0};
    Py_buffer output = {0};
    PyObject *tallies = NULL;
    if (handle && get_float64_buffer(parameters[1], 0, &input) && input.ndim == 3 &&
        input.shape[0] == 1 && get_float64_buffer(parameters[2], PyBUF_WRITABLE, &output) &&
        check_shapes(handle, input.shape, 1, &output)) {
        tallies = predict_with_workspace(
            handle, &input,
            &(prediction_collector){.values = output.buf, .output_count = handle->output_count});
    } else if (!PyErr_Occurred()) {
        PyErr_SetString(PyExc_TypeError, "predict_case expects a model, an array shaped (1, "
                                         "channels, steps) and an output array");
    }
    PyBuffer_Release(&input);
    PyBuffer_Release(&output);
    return tallies;
}

static PyObject *predict_batch(PyObject *module, PyObject *parameters) {
    (void)module;
    model_handle *handle;
    PyObject *blocks;
    PyObject *output_array;
    PyObject *option_pairs;
    call_context call = {0};
    Py_buffer output;
    Py_ssize_t shape[3];
    size_t case_count = 0;
    if (!PyArg_ParseTuple(parameters, "O&O!OO!O", convert_to_handle, &handle, &PyTuple_Type,
                          &blocks, &output_array, &PyTuple_Type, &option_pairs,
                          &call.note_callback) ||
        !begin_call(&call, option_pairs) ||
        !retain_float64_array(&call, output_array, &output, shape))
        return end_call(&call, NULL);
    lw_samples *curves = allocate_for_call(&call, shape[0], sizeof *curves);
    if (shape[1] * shape[2] != (Py_ssize_t)handle->output_count)
        output.len = 0; /* check_shapes then fails, so `curves` cannot overflow */
    for (Py_ssize_t i = 0; curves && i < PyTuple_Size(blocks); i++) {
        Py_buffer input;
        if (!retain_float64_array(&call, PyTuple_GetItem(blocks, i), &input, shape) ||
            !check_shapes(handle, shape, case_count + (size_t)shape[0], &output))
            return end_call(&call, NULL);
        for (Py_ssize_t k = 0; k < shape[0]; k++)
            curves[case_count++] =
                (lw_samples){.samples = (const double *)input.buf + k * shape[1] * shape[2],
                             .steps = (size_t)shape[2]};
    }
    prediction_collector collector = {.values = output.buf, .output_count = handle->output_count};
    PyThreadState *thread_state = PyEval_SaveThread();
    lw_status status = lw_predict_many(handle->model, curves, case_count, call.options,
                                       collect_prediction, &collector, &call.error);
    PyEval_RestoreThread(thread_state);
    return end_call(&call,
                    status == LW_OK ? build_tallies(&collector) : raise_error(status, &call.error));
}

static PyObject *job_takes_rows(PyObject *module, PyObject *job) {
    (void)module;
    const char *name = PyUnicode_AsUTF8AndSize(job, NULL);
    return name ? PyBool_FromLong(lw_job_get_capabilities(name) & LW_JOB_TAKES_ROWS) : NULL;
}

static PyObject *get_model_warning(PyObject *module, PyObject *capsule) {
    (void)module;
    const model_handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    return handle ? Py_BuildValue("z", lw_model_get_warning(handle->model)) : NULL;
}

static PyMethodDef functions[] = {
    {.ml_name = "get_model_warning", .ml_meth = get_model_warning, .ml_flags = METH_O},
    {.ml_name = "run_operation", .ml_meth = run_operation, .ml_flags = METH_VARARGS},
    {.ml_name = "predict_case",
     .ml_meth = (PyCFunction)(void (*)(void))predict_case,
     .ml_flags = METH_FASTCALL},
    {.ml_name = "predict_batch", .ml_meth = predict_batch, .ml_flags = METH_VARARGS},
    {.ml_name = "job_takes_rows", .ml_meth = job_takes_rows, .ml_flags = METH_O},
    {0}};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT, .m_name = "_native", .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", lw_version()) != 0)
        Py_CLEAR(module);
    return module;
}
