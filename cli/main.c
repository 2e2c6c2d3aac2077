/* Finds the command, parses its arguments, runs it and converts its status to an exit code. */
#include "cli.h"

#include "platform/filesystem.h"
#include "platform/signals.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>

static const cli_command *const commands[] = {
    &command_demo,   &command_simulate, &command_inspect,  &command_train,
    &command_tune,   &command_predict,  &command_evaluate, &command_audit,
    &command_rank,   &command_match,    &command_retrieve, &command_cases,
    &command_export, &command_serve,    &command_backup,   NULL};

/* The codes that popt returns. The library option at index i has FIRST_LIBRARY_OPTION + i. */
enum { HELP_OPTION = 1, OUTPUT_OPTION, JSON_OPTION, FIRST_LIBRARY_OPTION };

/* `placeholder` is NULL for a flag. */
static struct poptOption create_popt_option(const char *name, char short_name, int code,
                                            const char *help, const char *placeholder) {
    return (struct poptOption){.longName = name,
                               .shortName = short_name,
                               .argInfo = placeholder ? POPT_ARG_STRING : POPT_ARG_NONE,
                               .val = code,
                               .descrip = help,
                               .argDescrip = placeholder};
}

/* Returns a table that ends in a zeroed entry, or NULL if out of memory. The caller frees it. */
static struct poptOption *create_option_table(const cli_command *command) {
    size_t library_option_count = 0;
    while (lw_option_at(library_option_count))
        library_option_count++;
    struct poptOption *table = calloc(FIRST_LIBRARY_OPTION + library_option_count, sizeof *table);
    if (!table)
        return NULL;
    struct poptOption *entry = table;
    if (command->output_help)
        *entry++ = create_popt_option("output", 'o', OUTPUT_OPTION, command->output_help, "PATH");
    if (command->supports_json)
        *entry++ = create_popt_option("json", '\0', JSON_OPTION, "print JSON", NULL);
    for (size_t i = 0; i < library_option_count; i++) {
        const lw_option_info *option = lw_option_at(i);
        if (option->uses & command->option_mask)
            *entry++ = create_popt_option(option->name, '\0', FIRST_LIBRARY_OPTION + (int)i,
                                          option->help, option->value);
    }
    *entry = create_popt_option("help", 'h', HELP_OPTION, "show this help", NULL);
    return table;
}

/* Returns the member of `invocation` that stores the path of `option`, or NULL if it has none. */
static char **find_path_slot(cli_invocation *invocation, const lw_option_info *option) {
    if (strcmp(option->name, "report") == 0)
        return &invocation->report_path;
    if (!option->value ||
        (strcmp(option->value, "FILE") != 0 && strcmp(option->value, "DATA") != 0))
        return NULL;
    size_t index = 0;
    while (index + 2 < MAX_INPUT_PATH_OPTIONS && invocation->input_paths[index])
        index++;
    return &invocation->input_paths[index];
}

static lw_status apply_option(const cli_command *command, poptContext parser, int code,
                              cli_invocation *invocation, lw_error *error) {
    char *value = poptGetOptArg(parser);
    char **path_slot = code == OUTPUT_OPTION ? &invocation->output_path : NULL;
    lw_status status = LW_OK;
    invocation->use_json |= code == JSON_OPTION;
    if (code >= FIRST_LIBRARY_OPTION) {
        const lw_option_info *option = lw_option_at((size_t)(code - FIRST_LIBRARY_OPTION));
        status = command->option_mask & LW_FOR_TUNE
                     ? lw_options_search(invocation->options, option->name, value, error)
                     : lw_options_set(invocation->options, option->name, value, error);
        invocation->has_journal |= strcmp(option->name, "journal") == 0;
        path_slot = find_path_slot(invocation, option);
    }
    free(path_slot ? *path_slot : value);
    if (path_slot)
        *path_slot = value;
    return status;
}

static bool contains_file(const char *const *paths, const char *path) {
    for (; *paths; paths++)
        if (lw_is_same_file(*paths, path))
            return true;
    return false;
}

/* Fails if `path`, the value of `option_name`, is one of the input files. It may be NULL. */
static lw_status check_output_path(const cli_invocation *invocation, const char *option_name,
                                   const char *path, lw_error *error) {
    if (path && lw_is_regular_file(path) &&
        (contains_file(invocation->arguments, path) ||
         contains_file((const char *const *)invocation->input_paths, path)))
        return set_error(error, LW_BAD_CALL, "%s would overwrite the input file %s", option_name,
                         path);
    return LW_OK;
}

static lw_status check_output_paths(const cli_invocation *invocation, lw_error *error) {
    const char *output_path = invocation->output_path;
    const char *report_path = invocation->report_path;
    lw_status status = check_output_path(invocation, "-o", output_path, error);
    if (status == LW_OK)
        status = check_output_path(invocation, "--report", report_path, error);
    if (status == LW_OK && output_path && report_path && strcmp(output_path, report_path) == 0)
        return set_error(error, LW_BAD_CALL, "--report would overwrite the output file %s of -o",
                         report_path);
    return status;
}

/* Passes the trailing paths as one newline-separated DATA argument, as the library expects. */
static lw_status run_with_joined_paths(const cli_command *command, cli_invocation invocation,
                                       lw_error *error) {
    size_t data_index = command->max_argument_count - 1;
    const char *const *paths = invocation.arguments + data_index;
    size_t size = 1;
    for (size_t i = 0; paths[i]; i++)
        size += strlen(paths[i]) + 1;
    char *joined_paths = malloc(size);
    if (!joined_paths)
        return set_error(error, LW_NO_MEMORY, "out of memory");
    for (size_t i = 0, length = 0; paths[i]; i++)
        length += (size_t)snprintf(joined_paths + length, size - length, "%s\n", paths[i]);
    const char *arguments[] = {invocation.arguments[0], NULL, NULL};
    arguments[data_index] = joined_paths;
    invocation.arguments = arguments;
    lw_status status = command->run_command(&invocation, error);
    free(joined_paths);
    return status;
}

static lw_status validate_and_run(const cli_command *command, const cli_invocation *invocation,
                                  lw_error *error) {
    size_t argument_count = 0;
    while (invocation->arguments[argument_count])
        argument_count++;
    bool has_extra_arguments = argument_count > command->max_argument_count;
    if (argument_count < command->min_argument_count ||
        (has_extra_arguments && !command->accepts_multiple_paths) ||
        (command->requires_output && !invocation->output_path))
        return set_error(error, LW_BAD_CALL, "usage: linewise %s %s", command->name,
                         command->usage);
    lw_status status = check_output_paths(invocation, error);
    if (status != LW_OK)
        return status;
    terminal_set_callbacks(invocation->options);
    if (command->writes_files)
        lw_install_interrupt_handler();
    return has_extra_arguments ? run_with_joined_paths(command, *invocation, error)
                               : command->run_command(invocation, error);
}

static lw_status parse_and_run(const cli_command *command, poptContext parser,
                               const struct poptOption *option_table, cli_invocation *invocation,
                               lw_error *error) {
    for (int code = poptGetNextOpt(parser); code != -1; code = poptGetNextOpt(parser)) {
        if (code < 0)
            return set_error(error, LW_BAD_CALL, "%s: %s", poptBadOption(parser, 0),
                             poptStrerror(code));
        if (code == HELP_OPTION) {
            print_command_help(command, option_table);
            return print_result("", error);
        }
        lw_status status = apply_option(command, parser, code, invocation, error);
        if (status != LW_OK)
            return status;
    }
    static const char *const no_arguments[] = {NULL};
    invocation->arguments = poptPeekArg(parser) ? poptGetArgs(parser) : no_arguments;
    return validate_and_run(command, invocation, error);
}

/* Writes a space and `argument`, quoted for a POSIX shell if necessary, and returns the new end.
 * It writes at most 4 bytes per character, plus 3. */
static char *append_shell_argument(char *end, const char *argument) {
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    bool needs_quotes = !*argument || argument[strspn(argument, safe_characters)];
    *end++ = ' ';
    if (needs_quotes)
        *end++ = '\'';
    for (; *argument; argument++) {
        for (const char *escape = *argument == '\'' ? "'\\'" : ""; *escape; escape++)
            *end++ = *escape;
        *end++ = *argument;
    }
    if (needs_quotes)
        *end++ = '\'';
    return end;
}

/* Sets the option "command" to a shell command line that repeats this invocation. */
static lw_status record_command_line(const char *const *arguments, lw_options *options,
                                     lw_error *error) {
    static const char program_name[] = "linewise";
    size_t size = sizeof program_name;
    for (size_t i = 0; arguments[i]; i++)
        size += 4 * strlen(arguments[i]) + 3;
    char *line = malloc(size);
    if (!line)
        return set_error(error, LW_NO_MEMORY, "out of memory");
    char *end = line + snprintf(line, size, "%s", program_name);
    for (size_t i = 0; arguments[i]; i++)
        end = append_shell_argument(end, arguments[i]);
    *end = '\0';
    lw_status status = lw_options_set(options, "command", line, error);
    free(line);
    return status;
}

static void free_invocation(cli_invocation *invocation) {
    lw_options_free(invocation->options);
    free(invocation->output_path);
    free(invocation->report_path);
    for (size_t i = 0; i < MAX_INPUT_PATH_OPTIONS; i++)
        free(invocation->input_paths[i]);
}

/* Prints the reason for a failure, and returns the exit code. */
static int report_failure(const cli_command *command, lw_status status, const lw_error *error) {
    if (lw_is_interrupted()) {
        terminal_print_message("interrupted; no partial output file was written");
        return EXIT_INTERRUPTED;
    }
    terminal_print_message("%s", error->message);
    if (status == LW_BAD_CALL)
        terminal_print_message("see `linewise %s --help`", command->name);
    return get_exit_code(status);
}

/* `argv` starts with the command's name. Returns the exit code. */
static int execute_command(const cli_command *command, int argc, const char **argv) {
    lw_error error;
    struct poptOption *option_table = create_option_table(command);
    if (!option_table)
        return report_failure(command, set_error(&error, LW_NO_MEMORY, "out of memory"), &error);
    poptContext parser = poptGetContext(NULL, argc, argv, option_table, POPT_CONTEXT_NO_EXEC);
    cli_invocation invocation = {0};
    lw_status status = lw_options_new(&invocation.options, &error);
    if (status == LW_OK)
        status = record_command_line(argv, invocation.options, &error);
    if (status == LW_OK)
        status = parse_and_run(command, parser, option_table, &invocation, &error);
    poptFreeContext(parser);
    free(option_table);
    free_invocation(&invocation);
    return status == LW_OK ? EXIT_SUCCESS : report_failure(command, status, &error);
}

static const cli_command *find_command(const char *name) {
    const cli_command *const *entry = commands;
    while (*entry && strcmp(name, (*entry)->name) != 0)
        entry++;
    return *entry;
}

/* OpenBLAS starts worker threads at load time, which spin for 0.1 s and compete with the readers
 * for cores. linewise never uses them. */
extern void openblas_set_num_threads(int thread_count) __attribute__((weak));
extern int blas_thread_shutdown_(void) __attribute__((weak));

static void stop_blas_threads(void) {
    if (!openblas_set_num_threads || !blas_thread_shutdown_)
        return;
    openblas_set_num_threads(1);
    blas_thread_shutdown_();
}

int main(int argc, const char **argv) {
    stop_blas_threads();
    lw_ignore_file_size_signal(); /* so that the temporary file of a failed write is deleted */
    const char *name = argc > 1 ? argv[1] : "";
    const cli_command *command = find_command(name);
    if (command)
        return execute_command(command, argc - 1, argv + 1);
    bool is_help_request =
        strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    command = is_help_request && argc > 2 ? find_command(argv[2]) : NULL;
    if (command)
        return execute_command(command, 2, (const char *[]){name, "--help", NULL});
    if (strcmp(name, "--version") == 0) {
        printf("linewise %s (%s)\n", lw_version(), lw_instruction_set());
        return EXIT_SUCCESS;
    }
    if (*name && !is_help_request)
        terminal_print_message("unknown command '%s'; expected one of the commands below", name);
    print_overview(commands, is_help_request ? stdout : stderr);
    return is_help_request ? EXIT_SUCCESS : EXIT_USAGE_ERROR;
}
