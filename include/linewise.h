/* linewise: machine learning for the factory floor. docs/library.md has a worked example.
 *
 * A function that can fail returns a status and, unless `error` is NULL, writes a message for the
 * user. The caller owns an object that is returned through a pointer to a pointer, and releases it
 * with the matching lw_*_free, which accepts NULL. `options` may be NULL for the defaults. Strings
 * are UTF-8. The library never prints or exits, and does not depend on the locale. */
#ifndef LINEWISE_H
#define LINEWISE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define LW_API __attribute__((visibility("default")))
#else
#define LW_API
#endif

typedef enum {
    LW_OK,
    LW_BAD_DATA,  /* the data or the model file is invalid */
    LW_BAD_CALL,  /* an unknown name, or a value out of range */
    LW_IO_FAILED, /* the operating system failed to read or write */
    LW_NO_MEMORY,
    LW_CANCELLED /* the progress callback returned false */
} lw_status;

typedef struct {
    char message[1024];
} lw_error;

/* Returns the library's version as a static string, such as "0.1.0". */
LW_API const char *lw_version(void);
/* Returns the name of the instruction set selected for this CPU, such as "avx2". */
LW_API const char *lw_instruction_set(void);

/* ---- Options: the command line's names, without the leading dashes ---- */

typedef struct lw_options lw_options;

/* The operations to which an option applies. Other operations ignore it, so they can share one
 * lw_options. An operation returns LW_BAD_CALL for one of its options that neither the job nor the
 * selected methods use. */
enum {
    LW_FOR_INSPECT = 1,
    LW_FOR_TRAIN = 2,
    LW_FOR_PREDICT = 4,
    LW_FOR_EVALUATE = 8,
    LW_FOR_SIMULATE = 16,
    LW_FOR_RANK = 32,
    LW_FOR_MATCH = 64,
    LW_FOR_RETRIEVE = 128,
    LW_FOR_CASES = 256,
    LW_FOR_SERVE = 512,
    LW_FOR_TUNE = 1024,
    LW_FOR_EXPORT = 2048,
    LW_FOR_DEMO = 4096
};

typedef struct {
    const char *name;
    const char *value; /* a placeholder for help, such as "COL"; NULL for a flag */
    const char *help;
    unsigned uses; /* LW_FOR_* */
} lw_option_info;

/* Both callbacks run on the calling thread. `done` is the completed fraction of `stage`, from 0
 * to 1, and `detail` may be empty. Return false to cancel. */
typedef bool (*lw_progress_callback)(void *context, const char *stage, double done,
                                     const char *detail);
/* Receives a diagnostic for the user, such as the name of an excluded column. */
typedef void (*lw_note_callback)(void *context, const char *note);

/* Returns the static description of the option at `index`, or NULL if it is out of range. */
LW_API const lw_option_info *lw_option_at(size_t index);
/* Creates a set of options in which all have their default. */
LW_API lw_status lw_options_new(lw_options **options, lw_error *error);
/* Validates and copies `value`. Any value enables a flag. */
LW_API lw_status lw_options_set(lw_options *options, const char *name, const char *value,
                                lw_error *error);
/* Removes the options that lw_train would reject for `job` and the methods of the option "method",
 * with a note for each. */
LW_API lw_status lw_options_remove_unused(lw_options *options, const char *job, lw_error *error);
/* Sets the callbacks, either of which may be NULL. `context` is passed to both. */
LW_API void lw_options_listen(lw_options *options, lw_progress_callback progress,
                              lw_note_callback note, void *context);

/* A column in the caller's memory. With only `numbers`, NAN is a missing value; with only `texts`,
 * NULL is. With both, each number is an index into the `text_count` texts. */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *texts;
    size_t text_count;
} lw_array;

/* Attaches a file's `length` bytes. Calls with these options then accept `name` as the path of a
 * data file. Nothing is copied, so `name` and the data must outlive those calls. */
LW_API lw_status lw_options_attach_file(lw_options *options, const char *name, const void *bytes,
                                        size_t length, lw_error *error);
/* As lw_options_attach_file, for a table of `width` columns with `rows` values each. */
LW_API lw_status lw_options_attach_table(lw_options *options, const char *name,
                                         const lw_array *columns, size_t width, size_t rows,
                                         lw_error *error);
/* Returns a copy that the caller frees, or NULL if out of memory. */
LW_API lw_options *lw_options_copy(const lw_options *options);
LW_API void lw_options_free(lw_options *options);

/* ---- Reports: an operation's result, as text and as JSON ---- */

typedef struct lw_report lw_report;

/* Both return a string that `report` owns. */
LW_API const char *lw_report_text(const lw_report *report);
LW_API const char *lw_report_json(const lw_report *report);
LW_API void lw_report_free(lw_report *report);

/* Describes data or a model file. A data path is a file, a directory, "-" for standard input, or
 * several paths separated by newlines. */
LW_API lw_status lw_inspect(const char *path, const lw_options *options, lw_report **report,
                            lw_error *error);

/* ---- Jobs ---- */

/* Return the static name of a job, or of one of its methods; NULL if `index` is out of range. */
LW_API const char *lw_job_at(size_t index);
LW_API const char *lw_method_at(const char *job, size_t index);

/* What a job's models support in addition to prediction and evaluation. */
enum {
    LW_JOB_TAKES_ROWS = 1,     /* an example is one table row, whose columns may be categorical */
    LW_JOB_ASSIGNS_PARTS = 2,  /* lw_match */
    LW_JOB_RETRIEVES_CASES = 4 /* lw_retrieve and lw_cases_* */
};

/* Returns the LW_JOB_* flags of `job`, or 0 if there is no such job. */
LW_API unsigned lw_job_get_capabilities(const char *job);

/* Writes simulated data to train.csv and test.csv in `directory`, with any other input files
 * of the job. Unless `training` is NULL, it receives the training options for those files that it
 * does not have yet. */
LW_API lw_status lw_simulate(const char *job, const char *directory, const lw_options *options,
                             lw_options *training, lw_error *error);

/* ---- Models: immutable, so threads may share one ---- */

typedef struct lw_model lw_model;

/* Trains a model of `job` on the data path `data`. */
LW_API lw_status lw_train(const char *job, const char *data, const lw_options *options,
                          lw_model **model, lw_error *error);
/* As lw_options_set, but for lw_tune: commas separate the values to search. Within a value that is
 * itself a list, such as layer sizes, an x replaces the comma. */
LW_API lw_status lw_options_search(lw_options *options, const char *name, const char *values,
                                   lw_error *error);

/* The process group of a distributed search. Each process calls lw_tune with the same data and
 * options. */
typedef struct {
    size_t rank; /* from 0 */
    /* Atomically increments the group's counter of `round`, and returns its previous value. Each
     * counter starts at 0. */
    size_t (*next)(size_t round);
    /* Waits for all processes, and replaces `values` by their element-wise minimum. */
    void (*least)(double *values, size_t count);
} lw_team;

/* Searches the hyperparameters by cross-validation, and trains the best configuration. `team` may
 * be NULL; otherwise only rank 0 receives the model. */
LW_API lw_status lw_tune(const char *job, const char *data, const lw_options *options,
                         const lw_team *team, lw_model **model, lw_error *error);

/* Checks that `path` is writable, for use before a long training run. Modifies no file. */
LW_API lw_status lw_check_writable(const char *path, lw_error *error);
/* Replaces the file `path` atomically. */
LW_API lw_status lw_model_save(const lw_model *model, const char *path, lw_error *error);
/* Reads and validates the model file `path`. */
LW_API lw_status lw_model_load(const char *path, lw_model **model, lw_error *error);
/* Serializes `model` in the file format. Release `*bytes` with free(). */
LW_API lw_status lw_model_to_bytes(const lw_model *model, void **bytes, size_t *length,
                                   lw_error *error);
/* As lw_model_load, for a file's `length` bytes in memory. */
LW_API lw_status lw_model_from_bytes(const void *bytes, size_t length, lw_model **model,
                                     lw_error *error);
/* Returns a static warning to show when `model` is loaded, or NULL if there is none. */
LW_API const char *lw_model_get_warning(const lw_model *model);
/* Reports the model's schema, training configuration and validation metrics. */
LW_API lw_status lw_model_describe(const lw_model *model, lw_report **report, lw_error *error);
/* Writes that description as an HTML page, to the path of the option "report". The page has all its
 * charts only if `model` was trained with that option and has not been reloaded. */
LW_API lw_status lw_model_report(const lw_model *model, const lw_options *options, lw_error *error);
LW_API void lw_model_free(lw_model *model);

/* Returns the name of an input, in lw_predict's channel order; NULL if `index` is out of range. */
LW_API const char *lw_model_input_at(const lw_model *model, size_t index);
/* Returns the name of a class, in lw_answer.values order; NULL if `index` is out of range. */
LW_API const char *lw_model_class_at(const lw_model *model, size_t index);

/* Returns the category of `input` that is encoded as `index`; NULL if `index` is out of range. */
LW_API const char *lw_model_category_at(const lw_model *model, size_t input, size_t index);
/* Returns the number of values in one prediction. */
LW_API size_t lw_model_outputs(const lw_model *model);

/* Writes FILE.onnx, or FILE.c and FILE.h, and reports their requirements as notes. */
LW_API lw_status lw_model_export(const lw_model *model, const char *path, const lw_options *options,
                                 lw_error *error);

/* Computes the metrics of `model` on labelled data. */
LW_API lw_status lw_evaluate(const lw_model *model, const char *data, const lw_options *options,
                             lw_report **report, lw_error *error);

/* ---- Predicting from files ---- */

typedef struct lw_predictions lw_predictions;
typedef enum {
    LW_CSV,
    LW_JSON_LINES,
    LW_SPREADSHEET /* CSV that Excel opens as UTF-8, with text escaped against formula injection */
} lw_format;

/* Predicts every example of `data`. An invalid example is not an error: its row has the reason. */
LW_API lw_status lw_predict_data(const lw_model *model, const char *data, const lw_options *options,
                                 lw_predictions **predictions, lw_error *error);
/* Returns the number of examples that have no prediction. */
LW_API size_t lw_predictions_unjudged(const lw_predictions *predictions);
/* Returns the name of `column`, or NULL if it is out of range. */
LW_API const char *lw_predictions_column_at(const lw_predictions *predictions, size_t column);
/* Returns the row count. */
LW_API size_t lw_predictions_rows(const lw_predictions *predictions);
/* Returns the string of a cell. For any other cell, returns NULL and sets `*number`, which is NAN
 * for a missing value. */
LW_API const char *lw_predictions_cell(const lw_predictions *predictions, size_t row, size_t column,
                                       double *number);
/* Formats all rows. `*text` is valid until the next call with `predictions`. */
LW_API lw_status lw_predictions_format(lw_predictions *predictions, lw_format format,
                                       const char **text, lw_error *error);
/* Replaces the file `path` atomically. */
LW_API lw_status lw_predictions_save(lw_predictions *predictions, lw_format format,
                                     const char *path, lw_error *error);
LW_API void lw_predictions_free(lw_predictions *predictions);

/* Reads `data` as one table, such as all the samples and labels in a station's store. */
LW_API lw_status lw_read(const char *data, const lw_options *options, lw_predictions **rows,
                         lw_error *error);

/* Lists labelled curves by descending label noise score. Takes the options of lw_train. */
LW_API lw_status lw_audit(const char *data, const lw_options *options, lw_predictions **rows,
                          lw_error *error);

/* ---- Selective assembly ---- */

/* Ranks a table's columns by their association with the target. */
LW_API lw_status lw_rank(const char *data, const lw_options *options, lw_report **report,
                         lw_error *error);
/* Assigns each assembly a part from the stock. `picks` has one row for each assembly. */
LW_API lw_status lw_match(const lw_model *model, const char *assemblies, const lw_options *options,
                          lw_report **report, lw_predictions **picks, lw_error *error);

/* ---- Case bases: the models of the job retrieve ---- */

/* Finds the cases nearest to the query `request`: NULL-terminated terms such as "mass=30000". */
LW_API lw_status lw_retrieve(const lw_model *model, const char *const *request,
                             const lw_options *options, lw_report **report, lw_error *error);
/* Returns one row for each case of `model`. */
LW_API lw_status lw_cases_list(const lw_model *model, lw_predictions **cases, lw_error *error);
/* Both lock the model file `path` and replace it atomically. `cases` is the path of a file of
 * cases, or one case in the syntax of a query. `cases` and `ids` are NULL-terminated. */
LW_API lw_status lw_cases_add(const char *path, const char *const *cases, const lw_options *options,
                              lw_error *error);
LW_API lw_status lw_cases_remove(const char *path, const char *const *ids,
                                 const lw_options *options, lw_error *error);

/* ---- Predicting from memory ---- */

/* All the scratch memory of one thread. The model must outlive it. */
typedef struct lw_workspace lw_workspace;

/* One prediction. Its pointers are valid until the workspace is used again. */
typedef struct {
    const char *label;    /* the most probable class; NULL for regression */
    const double *values; /* each class's probability, or the predicted values */
    const double *lower;  /* the bounds of the prediction intervals; NULL if there are none */
    const double *upper;
    size_t count;
    const char *verdict; /* "pass", "fail", "unsure" or "" */
    const char *note;    /* diagnostics of the input, or "" */
} lw_answer;

/* Allocates a workspace for `model`. */
LW_API lw_status lw_workspace_new(const lw_model *model, lw_workspace **workspace, lw_error *error);
/* Predicts one curve of `steps` raw samples per channel, in channel-major order. Allocates nothing.
 * Returns LW_BAD_DATA and the reason for an invalid curve. */
LW_API lw_status lw_predict(lw_workspace *workspace, const double *samples, size_t steps,
                            lw_answer *answer, lw_error *error);
LW_API void lw_workspace_free(lw_workspace *workspace);

/* One curve as lw_predict takes it. */
typedef struct {
    const double *samples;
    size_t steps;
} lw_samples;
/* Runs on the calling thread, in order. For an invalid curve, `values` is NULL and `note`
 * gives the reason. */
typedef void (*lw_answer_callback)(void *context, size_t index, const lw_answer *answer);

/* As lw_predict for `count` curves, in parallel batches. Passes each prediction to `callback`. */
LW_API lw_status lw_predict_many(const lw_model *model, const lw_samples *curves, size_t count,
                                 const lw_options *options, lw_answer_callback callback,
                                 void *context, lw_error *error);

#ifdef __cplusplus
}
#endif
#endif
