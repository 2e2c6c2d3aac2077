/* The command-line program. It uses only the public API and platform/. */
#pragma once

#include <linewise.h>

#include <stdio.h>

enum { MAX_INPUT_PATH_OPTIONS = 16 };
enum { EXIT_USAGE_ERROR = 2, EXIT_INTERRUPTED = 130 };

/* The parsed command line. */
typedef struct {
    const char *const *arguments; /* the positional arguments; NULL-terminated */
    char *output_path;            /* the value of -o, or NULL */
    char *report_path;            /* the value of --report, or NULL */
    /* The values of the options that name an input file; NULL-terminated */
    char *input_paths[MAX_INPUT_PATH_OPTIONS];
    bool use_json;
    bool has_journal; /* whether --journal was specified */
    lw_options *options;
} cli_invocation;

/* A subcommand. Each has its own file and one entry in the registry of main.c. */
typedef struct {
    const char *name;
    const char *usage;
    const char *summary;
    const char *help;        /* the description and examples that --help prints */
    const char *output_help; /* the help of -o; NULL if the command has no -o */
    bool requires_output;
    bool supports_json;
    /* If set, Ctrl-C cancels through the progress callback, so no partial file remains. */
    bool writes_files;
    unsigned option_mask; /* LW_FOR_*: the library options that it accepts */
    size_t min_argument_count;
    size_t max_argument_count;
    bool accepts_multiple_paths; /* its last argument is DATA, which may be several paths */
    lw_status (*run_command)(const cli_invocation *invocation, lw_error *error);
} cli_command;

extern const cli_command command_demo, command_simulate, command_inspect, command_train,
    command_predict, command_evaluate, command_audit, command_rank, command_match, command_retrieve,
    command_cases, command_serve, command_export, command_tune, command_backup;

/* ---- help.c ---- */

struct poptOption;

/* Prints the name and summary of each of the NULL-terminated `commands` to `stream`. */
void print_overview(const cli_command *const *commands, FILE *stream);
/* Prints the help of `command` and of the options in `option_table` to standard output. */
void print_command_help(const cli_command *command, const struct poptOption *option_table);

/* ---- terminal.c ---- */

/* Sets the callbacks of `options` that show progress and notes on standard error, and that cancel
 * after an interrupt. */
void terminal_set_callbacks(lw_options *options);
/* Erases the progress bar, if it is visible. */
void terminal_clear_progress(void);
/* Prints one line to standard error, prefixed with the program's name. */
void terminal_print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- output.c ---- */

/* Formats the message of `error` and returns `status`. */
lw_status set_error(lw_error *error, lw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Returns the process exit code for `status`. */
int get_exit_code(lw_status status);
/* Writes `text` to standard output and flushes it. Returns LW_IO_FAILED if either fails. */
lw_status print_result(const char *text, lw_error *error);
/* Prints `report` if `status`, the result of creating it, is LW_OK. Always frees `report`. */
lw_status print_report(lw_status status, lw_report *report, bool use_json, lw_error *error);
/* If `status` is LW_OK, saves `rows` to the path of -o or, without -o and if `print_by_default` is
 * set, prints them. Returns LW_BAD_DATA if a row has no prediction. Always frees `rows`. */
lw_status write_rows(lw_status status, lw_predictions *rows, bool print_by_default,
                     const cli_invocation *invocation, lw_error *error);
/* Calls lw_model_load, and prints the model's warning if it has one. The caller frees `*model`. */
lw_status load_model(const char *path, lw_model **model, lw_error *error);

/* ---- Steps that several commands share ---- */

/* The signature of lw_train. */
typedef lw_status (*train_function)(const char *job, const char *data_path,
                                    const lw_options *options, lw_model **model, lw_error *error);

/* Trains a model with `train_model`, saves it and its HTML report, and prints its description. */
lw_status train_and_save_model(train_function train_model, const char *job, const char *data_path,
                               const char *model_path, const cli_invocation *invocation,
                               lw_error *error);
/* Prints the metrics of a saved model on `data_path`. */
lw_status evaluate_saved_model(const char *model_path, const char *data_path,
                               const cli_invocation *invocation, lw_error *error);
/* Assigns parts to the assemblies in `data_path` with a saved model, and prints the report. */
lw_status assign_parts(const char *model_path, const char *data_path,
                       const cli_invocation *invocation, lw_error *error);
/* Prints the cases of a saved case base that are nearest to the NULL-terminated `query_terms`. */
lw_status retrieve_cases(const char *model_path, const char *const *query_terms,
                         const cli_invocation *invocation, lw_error *error);
/* Runs the station with the NULL-terminated `model_paths` until it is interrupted. */
lw_status run_station(const char *const *model_paths, const cli_invocation *invocation,
                      lw_error *error);
