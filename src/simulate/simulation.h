/* Running a job's simulator and writing its tables as CSV files. */
#pragma once

#include "base/text.h"
#include "config/option.h"
#include "simulate/simulator.h"

typedef struct {
    size_t example_count; /* in both tables together; LW_NONE for the simulator's default */
} lw_simulation_config;

/* --size, which resolves to an lw_simulation_config. */
extern const lw_option_group lw_simulation_options;

/* Finds the simulator of the job named `job_name`. Returns LW_BAD_CALL if it has none. */
lw_status lw_find_simulator(const char *job_name, const lw_simulator **simulator, lw_error *error);
/* Replaces the content of `path` with the path of the simulated file `file_name`. */
lw_status lw_format_simulated_path(const char *output_directory, const char *file_name,
                                   lw_buffer *path, lw_error *error);
/* Creates `output_directory`, and writes train.csv, test.csv and the simulator's extra files. */
lw_status lw_run_simulation(const lw_simulator *simulator, const char *output_directory,
                            const lw_simulation_config *config, const lw_context *context,
                            lw_error *error);
