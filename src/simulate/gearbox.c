/* A gearbox shaft on two tapered roller bearings, and the shim that sets their preload. The
 * required shim closes the tolerance stack through the housing. docs/match.md describes it. */
#include "simulate/simulator.h"

#include "base/memory.h"

#include <math.h>

enum {
    HOUSING,
    COVER,
    SHAFT,
    FRONT_BEARING,
    REAR_BEARING,
    BORE,
    GASKET,
    TEMPERATURE,
    RUNOUT,
    BOLT_TORQUE,
    BACKLASH,
    MEASUREMENT_COUNT
};
enum { STUDY_GEARBOX_COUNT = 528 };

/* Millimeters, except the temperature in degrees Celsius and the torque in newton meters */
static const struct {
    double nominal;
    double standard_deviation;
    double gauge_deviation;
} measurements[MEASUREMENT_COUNT] = {
    {182.4, 0.05, 0.003}, {12, 0.025, 0.002},    {128, 0.035, 0.003}, {20.75, 0.03, 0.003},
    {20.75, 0.03, 0.003}, {71.97, 0.008, 0.001}, {0.4, 0.015, 0.002}, {22, 2.5, 0.2},
    {0.02, 0.006, 0.002}, {25, 1.5, 0.3},        {0.12, 0.02, 0.004}};
static const double shim_step = 0.02;

static bool add_gearbox(size_t gearbox_number, lw_random *random, lw_table *table) {
    double true_values[MEASUREMENT_COUNT];
    double numbers[MEASUREMENT_COUNT + 1];
    double resolutions[MEASUREMENT_COUNT + 1];
    for (size_t i = 0; i < MEASUREMENT_COUNT; i++) {
        true_values[i] = lw_random_draw_normal(random, measurements[i].nominal,
                                               measurements[i].standard_deviation);
        resolutions[i] = i == TEMPERATURE || i == BOLT_TORQUE ? 10 : 1e3;
    }
    for (size_t i = 0; i < MEASUREMENT_COUNT; i++)
        numbers[i] =
            true_values[i] + lw_random_draw_normal(random, 0, measurements[i].gauge_deviation);
    /* The aluminium housing is measured warm, and expands more than the steel gauge. */
    numbers[HOUSING] += 12e-6 * true_values[HOUSING] * (true_values[TEMPERATURE] - 20);
    /* An interference fit compresses each cup, which the taper converts to length; the bolts
     * compress the gasket. */
    double interference_growth = 2 * 1.3 * fmax(0, 71.975 - true_values[BORE]);
    double gasket = true_values[GASKET] * (1 - 0.25 * sqrt(true_values[BOLT_TORQUE] / 25));
    double gap = true_values[HOUSING] + gasket - true_values[COVER] - true_values[SHAFT] -
                 true_values[FRONT_BEARING] - true_values[REAR_BEARING] - interference_growth;
    numbers[MEASUREMENT_COUNT] = gap + 0.05 + lw_random_draw_normal(random, 0, 0.004);
    resolutions[MEASUREMENT_COUNT] = 1e3;
    char id[32];
    lw_format_string(id, sizeof id, "simulated-%zu", gearbox_number);
    return lw_add_simulated_row(table, (const char *const[]){id}, 1, numbers, resolutions);
}

/* 10% more shims than gearboxes, following the long-run size distribution, not this batch's. */
static bool fill_stock(size_t gearbox_count, lw_table *table) {
    const double mean_size = 1.24;
    const double standard_deviation = 0.085;
    for (int step = -11; step <= 11; step++) {
        double z_score = step * shim_step / standard_deviation;
        double part_count = 1.1 * (double)gearbox_count * shim_step / standard_deviation *
                            exp(-z_score * z_score / 2) / sqrt(2 * M_PI);
        if (!lw_add_simulated_row(table, NULL, 0,
                                  (double[]){mean_size + step * shim_step, part_count},
                                  (double[]){100, 1}))
            return false;
    }
    return true;
}

static lw_status generate_tables(size_t example_count, const lw_context *context, lw_table *tables,
                                 lw_error *error) {
    static const char *const columns[] = {
        "id",     "housing",     "cover",  "shaft",       "front_bearing", "rear_bearing", "bore",
        "gasket", "temperature", "runout", "bolt_torque", "backlash",      "shim",         NULL};
    bool succeeded = lw_add_simulated_columns(&tables[LW_TRAIN_TABLE], columns) &&
                     lw_add_simulated_columns(&tables[LW_TEST_TABLE], columns) &&
                     lw_add_simulated_columns(&tables[LW_FIRST_EXTRA_TABLE],
                                              (const char *const[]){"shim", "count", NULL});
    for (size_t i = 0; succeeded && i < example_count; i++) {
        lw_random random = lw_create_random(context, i);
        succeeded =
            add_gearbox(i + 1, &random, &tables[i % 5 == 4 ? LW_TEST_TABLE : LW_TRAIN_TABLE]);
    }
    return succeeded && fill_stock(example_count / 5, &tables[LW_FIRST_EXTRA_TABLE])
               ? LW_OK
               : lw_fail_out_of_memory(error);
}

const lw_simulator lw_simulator_gearbox = {
    .job = "match",
    .default_example_count = STUDY_GEARBOX_COUNT,
    .generate_tables = generate_tables,
    .training_options =
        (const char *const[]){"id", "id", "target", "shim", "tolerance", "0.04", NULL},
    .extra_files = {{"stock.csv", "stock"}},
};
