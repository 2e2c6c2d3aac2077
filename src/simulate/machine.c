/* A machining centre whose ballbar roundness error, in the XY plane, grows with wear. The load on
 * each drive wears its screw, wear opens backlash and detunes the servo, and both speed up once the
 * preload is lost. Z and the spindle do not affect the roundness. docs/forecast.md describes it.
 */
#include "simulate/simulator.h"

#include "base/memory.h"

#include <math.h>

enum { X, Y, Z, SPINDLE, DRIVE_COUNT };
enum {
    SERVICE_STEP_COUNT = 560,
    TEST_STEP_COUNT = 110,
    HISTORY_STEP_COUNT = 50,
    ACCELERATED_STEP_COUNT = 3500,
    SIGNAL_COUNT = 4 * DRIVE_COUNT
};

typedef struct {
    double load[DRIVE_COUNT];             /* 1 is nominal */
    double temperature_rise[DRIVE_COUNT]; /* kelvin above ambient */
    double wear[DRIVE_COUNT];             /* 1 is the end of its life */
} machine_state;

/* Archard's law, with the square of the load, and faster once backlash causes impacts in the nut.
 */
static void advance_wear(machine_state *machine, double lifetime, lw_random *random) {
    static const double toughness[DRIVE_COUNT] = {1, 1.12, 1.9, 2.4};
    for (size_t drive = 0; drive < DRIVE_COUNT; drive++) {
        machine->load[drive] = fmax(0.2, 1 + 0.8 * (machine->load[drive] - 1) +
                                             lw_random_draw_normal(random, 0, 0.15));
        machine->temperature_rise[drive] +=
            0.25 * (12 * machine->load[drive] * (1 + 0.3 * machine->wear[drive]) -
                    machine->temperature_rise[drive]);
        double impact_factor = 1 + 10 * fmin(0.5, fmax(0, machine->wear[drive] - 0.55));
        machine->wear[drive] += 0.8 * machine->load[drive] * machine->load[drive] * impact_factor /
                                (lifetime * toughness[drive]);
    }
}

/* In micrometers: reversal steps from backlash, ovals from servo mismatch and from unequal growth.
 */
static double measure_roundness(const machine_state *machine, lw_random *random) {
    double backlash = 1.2 * (machine->wear[X] + machine->wear[Y]);
    double mismatch = 0.25 + 1.5 * fabs(machine->wear[X] - machine->wear[Y]);
    double growth = 0.025 * (machine->temperature_rise[X] - machine->temperature_rise[Y]);
    return 1.3 + backlash + hypot(mismatch, 0.3 + growth) + lw_random_draw_normal(random, 0, 0.015);
}

static void read_sensors(const machine_state *machine, double step, lw_random *random,
                         double *numbers) {
    numbers[0] = step;
    numbers[1] = measure_roundness(machine, random);
    for (size_t drive = 0; drive < DRIVE_COUNT; drive++) {
        double *signals = numbers + 2 + 4 * drive;
        double current =
            (drive == SPINDLE ? 14 : 5) * machine->load[drive] * (1 + 0.2 * machine->wear[drive]);
        signals[0] = (0.4 + 1.1 * machine->wear[drive] * machine->wear[drive]) *
                     sqrt(machine->load[drive]) * exp(lw_random_draw_normal(random, 0, 0.06));
        signals[1] = 21 + machine->temperature_rise[drive] + lw_random_draw_normal(random, 0, 0.15);
        signals[2] = current + lw_random_draw_normal(random, 0, 0.12);
        signals[3] = 0.38 * current * exp(lw_random_draw_normal(random, 0, 0.08));
    }
}

/* Simulates one machine until failure. Rows before `split_step` go to `training_table`, and rows
 * from `split_step` - HISTORY_STEP_COUNT onward to `test_table`, which may be NULL. */
static bool add_life_cycle(const char *name, size_t step_count, size_t split_step, lw_random random,
                           lw_table *training_table, lw_table *test_table) {
    machine_state machine = {.load = {1, 1, 1, 1}, .temperature_rise = {12, 12, 12, 12}};
    double resolutions[2 + SIGNAL_COUNT];
    for (size_t i = 0; i < LW_COUNT(resolutions); i++)
        resolutions[i] = 1e3;
    for (size_t step = 0; step < step_count; step++) {
        double numbers[2 + SIGNAL_COUNT];
        advance_wear(&machine, (double)step_count, &random);
        read_sensors(&machine, (double)step + 1, &random, numbers);
        if ((step < split_step &&
             !lw_add_simulated_row(training_table, &name, 1, numbers, resolutions)) ||
            (test_table && step + HISTORY_STEP_COUNT >= split_step &&
             !lw_add_simulated_row(test_table, &name, 1, numbers, resolutions)))
            return false;
    }
    return true;
}

static lw_status generate_tables(size_t step_count, const lw_context *context, lw_table *tables,
                                 lw_error *error) {
    static const char *const columns[] = {"id",
                                          "step",
                                          "roundness",
                                          "x_vibration",
                                          "x_temperature",
                                          "x_current",
                                          "x_power",
                                          "y_vibration",
                                          "y_temperature",
                                          "y_current",
                                          "y_power",
                                          "z_vibration",
                                          "z_temperature",
                                          "z_current",
                                          "z_power",
                                          "spindle_vibration",
                                          "spindle_temperature",
                                          "spindle_current",
                                          "spindle_power",
                                          NULL};
    bool succeeded = true;
    for (size_t i = 0; i < 3; i++)
        succeeded &= lw_add_simulated_columns(&tables[i], columns);
    size_t accelerated_step_count = step_count * ACCELERATED_STEP_COUNT / SERVICE_STEP_COUNT;
    succeeded =
        succeeded &&
        add_life_cycle("simulated-service", step_count,
                       step_count - step_count * TEST_STEP_COUNT / SERVICE_STEP_COUNT,
                       lw_create_random(context, 0), &tables[LW_TRAIN_TABLE],
                       &tables[LW_TEST_TABLE]) &&
        add_life_cycle("simulated-accelerated", accelerated_step_count, accelerated_step_count,
                       lw_create_random(context, 1), &tables[LW_FIRST_EXTRA_TABLE], NULL);
    return succeeded ? LW_OK : lw_fail_out_of_memory(error);
}

const lw_simulator lw_simulator_machine = {
    .job = "forecast",
    .default_example_count = SERVICE_STEP_COUNT,
    .generate_tables = generate_tables,
    .training_options = (const char *const[]){"id", "id", "time", "step", "target", "roundness",
                                              "horizon", "10", "limit", "4.5", NULL},
    .extra_files = {{"accelerated.csv", NULL}},
};
