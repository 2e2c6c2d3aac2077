#include "cli.h"

#include "mpi/module.h"
#include "platform/dynamic_library.h"
#include "platform/filesystem.h"

#include <stdlib.h>

static const mpi_module *mpi; /* NULL in a single process */
static lw_team process_group;

/* Tests whether mpirun or srun started more than one process. */
static bool has_multiple_ranks(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS",
                                            "PMI_SIZE"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank_count = getenv(variables[i]);
        if (rank_count)
            return strtol(rank_count, NULL, 10) > 1;
    }
    return false;
}

static lw_status join_process_group(lw_error *error) {
    char reason[sizeof error->message];
    mpi = lw_load_module_symbol("linewise-mpi", "linewise_mpi_module", reason, sizeof reason);
    if (!mpi)
        return set_error(
            error, LW_IO_FAILED,
            "cannot load the module linewise-mpi; tune on multiple ranks requires Open "
            "MPI and a build with MPI support: %s",
            reason);
    process_group = mpi->join_group();
    return LW_OK;
}

static lw_status tune_model(const char *job, const char *data_path, const lw_options *options,
                            lw_model **model, lw_error *error) {
    return lw_tune(job, data_path, options, mpi ? &process_group : NULL, model, error);
}

static lw_status run_tune_command(const cli_invocation *invocation, lw_error *error) {
    const char *job = invocation->arguments[0];
    const char *data_path = invocation->arguments[1];
    char checkpoint_path[LW_PATH_BUFFER_SIZE];
    snprintf(checkpoint_path, sizeof checkpoint_path, "%s.trials", invocation->output_path);
    lw_status status = invocation->has_journal
                           ? LW_OK
                           : lw_options_set(invocation->options, "journal", checkpoint_path, error);
    if (status == LW_OK && has_multiple_ranks())
        status = join_process_group(error);
    lw_model *unused_model; /* only rank 0 receives a model */
    if (status == LW_OK && process_group.rank)
        status = tune_model(job, data_path, invocation->options, &unused_model, error);
    else if (status == LW_OK)
        status = train_and_save_model(tune_model, job, data_path, invocation->output_path,
                                      invocation, error);
    if (mpi && status != LW_OK) /* leave_group does not return after a failure */
        terminal_print_message("%s", error->message);
    if (mpi)
        mpi->leave_group(get_exit_code(status));
    return status;
}

const cli_command command_tune = {
    .name = "tune",
    .usage = "JOB DATA --target COL -o MODEL --OPTION A,B,...",
    .summary = "Search a method's hyperparameters, and save the best model",
    .help = "Takes the options of train, with commas between the values to search. Write\n"
            "layer sizes as --units 64x32,128x64. It tunes the job's reference method unless\n"
            "--method names others. The default method is also a candidate, and is saved if\n"
            "no trial is better. An interrupted search resumes from its checkpoint. Under\n"
            "mpirun, the trials are distributed among the ranks.\n\n"
            "Examples:\n"
            "  linewise tune forecast log.csv --target roundness -o mill.lw \\\n"
            "      --encoder-layers 2,4,6 --decoder-layers 1,3,5 --window 20,35,50\n"
            "  mpirun -n 8 linewise tune match gearboxes.csv --target shim -o shims.lw \\\n"
            "      --method mlp --units 16,64,64x64 --learning-rate 0.001,0.01 --trials 4\n",
    .output_help = "the model file to write",
    .requires_output = true,
    .supports_json = true,
    .writes_files = true,
    .option_mask = LW_FOR_TRAIN | LW_FOR_TUNE,
    .min_argument_count = 2,
    .max_argument_count = 2,
    .accepts_multiple_paths = true,
    .run_command = run_tune_command,
};
