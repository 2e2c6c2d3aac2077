/* The entry point of `simulate`. */
#include "base/memory.h"
#include "config/options.h"
#include "jobs/registry.h"
#include "simulate/simulation.h"

/* Sets the options that train on the simulated files. Only paths replace a specified value. */
static lw_status set_training_options(const lw_simulator *simulator, const char *directory,
                                      lw_options *options, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer path = {0};
    for (size_t i = 0; i < LW_COUNT(simulator->extra_files); i++) {
        const lw_simulated_file *file = &simulator->extra_files[i];
        if (!file->option)
            continue;
        LW_TRY(lw_format_simulated_path(directory, file->name, &path, error));
        LW_TRY(lw_options_set(options, file->option, path.bytes, error));
    }
    for (const char *const *pair = simulator->training_options; *pair; pair += 2)
        if (!lw_options_find_entry(options, pair[0]))
            LW_TRY(lw_options_set(options, pair[0], pair[1], error));
    return LW_OK;
}

lw_status lw_simulate(const char *job, const char *directory, const lw_options *options,
                      lw_options *training, lw_error *error) {
    const lw_job *descriptor;
    const lw_simulator *simulator;
    lw_simulation_config config;
    LW_TRY(lw_find_job(job, &descriptor, error));
    LW_TRY(lw_find_simulator(descriptor->name, &simulator, error));
    lw_resolve_config(&lw_simulation_options, NULL, options, &config);
    LW_TRY(
        lw_run_simulation(simulator, directory, &config, lw_options_get_context(options), error));
    return training ? set_training_options(simulator, directory, training, error) : LW_OK;
}
