/* Simulated manufacturing processes, one per job. */
#pragma once

#include "base/context.h"
#include "data/table.h"

/* Indices of the tables that a simulator fills. */
enum { LW_TRAIN_TABLE, LW_TEST_TABLE, LW_FIRST_EXTRA_TABLE, LW_MAX_SIMULATED_TABLES = 4 };

typedef struct {
    const char *name;   /* NULL if there is no such file */
    const char *option; /* the option that takes the file's path; may be NULL */
} lw_simulated_file;

typedef struct {
    const char *job;
    size_t default_example_count; /* as in the study that the simulator follows */
    /* Fills empty `tables`: the training set, the test set, and one for each of `extra_files`. */
    lw_status (*generate_tables)(size_t example_count, const lw_context *context, lw_table *tables,
                                 lw_error *error);
    const char *const *training_options; /* for its tables: name, value, ..., NULL */
    lw_simulated_file extra_files[LW_MAX_SIMULATED_TABLES - LW_FIRST_EXTRA_TABLE];
} lw_simulator;

/* The simulators of classify, measure, forecast, match and retrieve. */
extern const lw_simulator lw_simulator_fastening, lw_simulator_checkweigher, lw_simulator_machine,
    lw_simulator_gearbox, lw_simulator_boom;

/* Adds a column for each of the NULL-terminated `names`. Returns false if out of memory. */
bool lw_add_simulated_columns(lw_table *table, const char *const *names);
/* Adds a row of `string_count` strings followed by `numbers` for the remaining columns, each
 * rounded to a multiple of 1 / resolutions[i]. Returns false if out of memory. */
bool lw_add_simulated_row(lw_table *table, const char *const *strings, size_t string_count,
                          const double *numbers, const double *resolutions);
