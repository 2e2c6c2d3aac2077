#include "simulate/simulation.h"

#include "base/file.h"
#include "base/memory.h"
#include "data/table_writer.h"

#include <string.h>

static const lw_option_spec specs[] = {
    {.info = {"size", "N", "number of examples in both files together (default: as in the study)",
              LW_FOR_SIMULATE},
     .type = LW_OPTION_INTEGER,
     .min_value = 20,
     .max_value = 200000,
     .field_offset = offsetof(lw_simulation_config, example_count)}};
const lw_option_group lw_simulation_options = {.config_size = sizeof(lw_simulation_config),
                                               LW_SPECS(specs)};

static const lw_simulator *const simulators[] = {&lw_simulator_fastening,
                                                 &lw_simulator_checkweigher, &lw_simulator_machine,
                                                 &lw_simulator_gearbox, &lw_simulator_boom};

typedef struct {
    lw_table items[LW_MAX_SIMULATED_TABLES];
} table_array;

static void free_tables(table_array *tables) {
    for (size_t i = 0; i < LW_MAX_SIMULATED_TABLES; i++)
        lw_table_free(&tables->items[i]);
}

lw_status lw_find_simulator(const char *job_name, const lw_simulator **simulator, lw_error *error) {
    for (size_t i = 0; i < LW_COUNT(simulators); i++) {
        *simulator = simulators[i];
        if (strcmp(simulators[i]->job, job_name) == 0)
            return LW_OK;
    }
    return lw_fail(error, LW_BAD_CALL, "job '%s' has no simulator", job_name);
}

lw_status lw_format_simulated_path(const char *output_directory, const char *file_name,
                                   lw_buffer *path, lw_error *error) {
    lw_buffer_clear(path);
    lw_buffer_append_format(path, "%s/%s", output_directory, file_name);
    return lw_buffer_check_allocation(path, error);
}

static lw_status write_table(const lw_table *table, const char *output_directory,
                             const char *file_name, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer path = {0};
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    LW_TRY(lw_format_simulated_path(output_directory, file_name, &path, error));
    lw_table_write_csv(table, &content);
    return lw_file_write(path.bytes, &content, error);
}

lw_status lw_run_simulation(const lw_simulator *simulator, const char *output_directory,
                            const lw_simulation_config *config, const lw_context *context,
                            lw_error *error) {
    size_t example_count =
        config->example_count == LW_NONE ? simulator->default_example_count : config->example_count;
    LW_AUTO(free_tables) table_array tables = {0};
    LW_TRY(lw_create_directories(output_directory, error));
    LW_TRY(simulator->generate_tables(example_count, context, tables.items, error));
    LW_TRY(write_table(&tables.items[LW_TRAIN_TABLE], output_directory, "train.csv", error));
    LW_TRY(write_table(&tables.items[LW_TEST_TABLE], output_directory, "test.csv", error));
    for (size_t i = 0; i < LW_COUNT(simulator->extra_files) && simulator->extra_files[i].name; i++)
        LW_TRY(write_table(&tables.items[LW_FIRST_EXTRA_TABLE + i], output_directory,
                           simulator->extra_files[i].name, error));
    return LW_OK;
}
