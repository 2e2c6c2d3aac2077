#include "cli.h"

#include "platform/filesystem.h"

#include <string.h>
#include <time.h>

typedef struct {
    char text[LW_PATH_BUFFER_SIZE];
} path_buffer;

/* Returns OUTPUT_DIRECTORY/DEMO_NAME followed by `suffix`. */
static path_buffer build_path(const cli_invocation *invocation, const char *demo_name,
                              const char *suffix) {
    path_buffer path;
    snprintf(path.text, sizeof path.text, "%s/%s%s",
             invocation->output_path ? invocation->output_path : "linewise-demo", demo_name,
             suffix);
    return path;
}

/* Demonstrates what the job's models support in addition to prediction. */
static lw_status demonstrate_capabilities(const char *job, const char *model_path,
                                          const char *test_path, const cli_invocation *invocation,
                                          lw_error *error) {
    static const char *const boom_query[] = {"capacity=1.6", "mass=30000",       "force=200",
                                             "radius=10000", "dump_height=8000", "height=10000",
                                             "depth=6000",   "duty=rock",        NULL};
    unsigned capabilities = lw_job_get_capabilities(job);
    if (capabilities & LW_JOB_ASSIGNS_PARTS) {
        puts("\nAssigning shims from the simulated stock to those gearboxes:");
        return assign_parts(model_path, test_path, invocation, error);
    }
    if (capabilities & LW_JOB_RETRIEVES_CASES) {
        puts("\nA query for a 30 t machine with duty=rock:");
        return retrieve_cases(model_path, boom_query, invocation, error);
    }
    return LW_OK;
}

static lw_status run_job_demo(const char *job, const cli_invocation *invocation, lw_error *error) {
    path_buffer directory = build_path(invocation, job, "");
    path_buffer model_path = build_path(invocation, job, "/model.lw");
    path_buffer test_path = build_path(invocation, job, "/test.csv");
    lw_options *options = lw_options_copy(invocation->options);
    cli_invocation job_invocation = {.options = options};
    printf("== %s, on simulated data in %s ==\n\n", job, directory.text);
    lw_status status =
        options ? print_result("", error) : set_error(error, LW_NO_MEMORY, "out of memory");
    /* Without a JOB argument, each job receives only the options that apply to it. */
    if (status == LW_OK && !invocation->arguments[0])
        status = lw_options_remove_unused(options, job, error);
    if (status == LW_OK)
        status = lw_simulate(job, directory.text, options, options, error);
    if (status == LW_OK)
        status = train_and_save_model(lw_train, job, build_path(invocation, job, "/train.csv").text,
                                      model_path.text, &job_invocation, error);
    if (status == LW_OK)
        status =
            print_result("\nOn the simulated test set, which is not used in training:\n", error);
    if (status == LW_OK)
        status = lw_options_set(options, "report", build_path(invocation, job, "/test.html").text,
                                error);
    if (status == LW_OK)
        status = evaluate_saved_model(model_path.text, test_path.text, &job_invocation, error);
    if (status == LW_OK)
        status =
            lw_options_set(options, "report", build_path(invocation, job, "/use.html").text, error);
    if (status == LW_OK)
        status =
            demonstrate_capabilities(job, model_path.text, test_path.text, &job_invocation, error);
    if (status == LW_OK)
        printf("\nTry: linewise predict %s %s\n\n", model_path.text, test_path.text);
    lw_options_free(options);
    return status;
}

/* Each run creates a new store, because an existing one would flag every curve as a duplicate. */
static lw_status run_station_demo(const cli_invocation *invocation, lw_error *error) {
    char store_suffix[64];
    snprintf(store_suffix, sizeof store_suffix, "/store-%lld.db", (long long)time(NULL));
    path_buffer store_path = build_path(invocation, "station", store_suffix);
    path_buffer model_path = build_path(invocation, "station", "/screws.lw");
    path_buffer test_path = build_path(invocation, "station", "/test.csv");
    lw_options *options = invocation->options;
    puts("== the station, on simulated screws ==\n");
    lw_status status = lw_simulate("classify", build_path(invocation, "station", "").text, options,
                                   options, error);
    if (status == LW_OK)
        status = train_and_save_model(lw_train, "classify",
                                      build_path(invocation, "station", "/train.csv").text,
                                      model_path.text, invocation, error);
    const char *const station_options[][2] = {
        {"store", store_path.text}, {"replay", test_path.text}, {"sample", "0.3"}};
    for (size_t i = 0; status == LW_OK && i < sizeof station_options / sizeof *station_options; i++)
        status = lw_options_set(options, station_options[i][0], station_options[i][1], error);
    if (status == LW_OK)
        status = print_result("\nOpen the address below in a browser. Ctrl-C stops the station.\n",
                              error);
    return status == LW_OK ? run_station((const char *[]){model_path.text, NULL}, invocation, error)
                           : status;
}

static lw_status run_demo_command(const cli_invocation *invocation, lw_error *error) {
    const char *demo_name = invocation->arguments[0];
    if (demo_name && strcmp(demo_name, "station") == 0)
        return run_station_demo(invocation, error);
    if (demo_name)
        return run_job_demo(demo_name, invocation, error);
    lw_status status = LW_OK;
    for (size_t i = 0; status == LW_OK && lw_job_at(i); i++)
        status = run_job_demo(lw_job_at(i), invocation, error);
    return status;
}

const cli_command command_demo = {
    .name = "demo",
    .usage = "[JOB|station]",
    .summary = "Simulate a process, train on it and evaluate the model",
    .help = "Takes the options of simulate and train. Without JOB, it runs every job, each\n"
            "with the options that apply to it.\n"
            "`demo station` replays simulated screw curves to a live dashboard.\n\n"
            "Example:\n"
            "  linewise demo classify\n",
    .output_help = "the output directory (default: linewise-demo)",
    .writes_files = true,
    .option_mask = LW_FOR_SIMULATE | LW_FOR_TRAIN | LW_FOR_DEMO,
    .max_argument_count = 1,
    .run_command = run_demo_command,
};
