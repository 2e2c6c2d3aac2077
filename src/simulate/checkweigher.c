/* A belt checkweigher: a platform on four load cells, with a three-axis accelerometer on its frame,
 * sampled at 1,024 Hz. The platform bounces, pitches and rolls as three damped oscillators, whose
 * resonances fall as the load comes on. docs/measure.md describes it. */
#include "simulate/simulator.h"

#include "base/memory.h"

enum {
    SAMPLE_COUNT = 128,
    SUBSTEP_COUNT = 8,
    CELL_COUNT = 4,
    CHANNEL_COUNT = 7,
    STUDY_WEIGHING_COUNT = 5200,
    BOUNCE = 0,
    PITCH,
    ROLL,
    MODE_COUNT
};

static const double training_masses[] = {1.0041, 5.1249, 19.9784, 30.0741, 49.9971};
static const double test_mass = 40.4784;

/* Kilograms, meters and seconds */
static const double gravity = 9.81;
static const double sample_rate = 1024;
static const double platform_mass = 40;
static const double half_length = 0.4; /* from its center to the cells */
static const double half_width = 0.25;
static const double stiffness = 3.2e6; /* of all four cells: 45 Hz when empty, 30 Hz under 50 kg */
static const double damping_ratio = 0.05;
static const double roller_diameter = 0.06;
static const double gear_ratio = 4.3;
static const double roller_unbalance = 2e-4; /* kg m */
static const double motor_unbalance = 4e-5;
static const double roller_runout = 1.5e-5;

static const double cell_x[CELL_COUNT] = {-1, -1, 1, 1};
static const double cell_y[CELL_COUNT] = {-1, 1, -1, 1};
static const double cell_gains[CELL_COUNT] = {1.004, 0.997, 1.002, 0.994};

typedef struct {
    double mass;
    double speed;
    double length;
    double offset;     /* across the belt */
    double drop_speed; /* its downward speed as it tips over the gap between the belts */
    double roller_phase;
    double motor_phase;
    double position[MODE_COUNT]; /* as displacement at the cells */
    double velocity[MODE_COUNT];
    double bounce_acceleration;
    double drive_force[2]; /* the drive's force, downward and along the belt */
} weighing_state;

/* One semi-implicit Euler step. `time` is 0 when the load's leading edge reaches the platform. */
static void integrate_step(weighing_state *state, double time, double time_step) {
    double front = state->speed * time;
    double loaded_fraction = fmin(1, fmax(0, front / state->length));
    double load = loaded_fraction * state->mass;
    double longitudinal_position =
        (front - loaded_fraction * state->length / 2 - half_length) / half_length;
    double lateral_position = state->offset / half_width;
    double roller_speed = 2 * state->speed / roller_diameter;
    double motor_speed = gear_ratio * roller_speed;
    double roller_angle = roller_speed * time + state->roller_phase;
    double motor_angle = motor_speed * time + state->motor_phase;
    state->drive_force[0] = roller_unbalance * roller_speed * roller_speed * sin(roller_angle) +
                            motor_unbalance * motor_speed * motor_speed * sin(motor_angle);
    state->drive_force[1] = roller_unbalance * roller_speed * roller_speed * cos(roller_angle) +
                            motor_unbalance * motor_speed * motor_speed * cos(motor_angle);
    /* An eccentric roller lifts the load, and the load lands as a half sine of 12 ms when its rear
     * leaves the infeed. */
    double landing_phase = (front - state->length) / state->speed / 0.012;
    double impact =
        landing_phase > 0 && landing_phase < 1
            ? state->mass * state->drop_speed * M_PI / (2 * 0.012) * sin(M_PI * landing_phase)
            : 0;
    double weight =
        load * (gravity + roller_runout * roller_speed * roller_speed * sin(roller_angle + 1)) +
        impact;
    const double forces[MODE_COUNT] = {weight + state->drive_force[0],
                                       weight * longitudinal_position + 0.8 * state->drive_force[0],
                                       weight * lateral_position + 0.3 * state->drive_force[0]};
    const double inertias[MODE_COUNT] = {
        platform_mass + load,
        0.45 * platform_mass + load * (longitudinal_position * longitudinal_position + 0.05),
        0.4 * platform_mass + load * (lateral_position * lateral_position + 0.1)};
    for (size_t mode = 0; mode < MODE_COUNT; mode++) {
        double damping = 2 * damping_ratio * sqrt(stiffness * inertias[mode]);
        double acceleration =
            (forces[mode] - stiffness * state->position[mode] - damping * state->velocity[mode]) /
            inertias[mode];
        state->velocity[mode] += acceleration * time_step;
        state->position[mode] += state->velocity[mode] * time_step;
        state->bounce_acceleration = mode == BOUNCE ? acceleration : state->bounce_acceleration;
    }
}

static void read_sensors(const weighing_state *state, lw_random *random,
                         double readings[CHANNEL_COUNT]) {
    for (size_t cell = 0; cell < CELL_COUNT; cell++) {
        double deflection = state->position[BOUNCE] + cell_x[cell] * state->position[PITCH] +
                            cell_y[cell] * state->position[ROLL];
        readings[cell] = cell_gains[cell] * stiffness / CELL_COUNT * deflection / gravity +
                         lw_random_draw_normal(random, 0, 0.004);
    }
    double moving_mass = platform_mass + state->mass;
    const double axes[] = {state->drive_force[1] / moving_mass + 0.05 * state->bounce_acceleration,
                           0.3 * state->drive_force[0] / moving_mass +
                               0.03 * state->bounce_acceleration,
                           state->bounce_acceleration};
    for (size_t axis = 0; axis < LW_COUNT(axes); axis++)
        readings[CELL_COUNT + axis] = axes[axis] + lw_random_draw_normal(random, 0, 0.01);
}

static bool add_weighing(double mass, double meters_per_minute, size_t weighing_number,
                         lw_random *random, lw_table *table) {
    static const double resolutions[] = {1e4, 1e4, 1e4, 1e4, 1e4, 1e4, 1e4, 1e4};
    weighing_state state = {.mass = mass,
                            .speed =
                                meters_per_minute / 60 * lw_random_draw_normal(random, 1, 0.005),
                            .length = 0.15 + 0.05 * cbrt(mass)};
    state.offset = lw_random_draw_normal(random, 0, 0.02);
    state.drop_speed = 0.004 * state.speed * exp(lw_random_draw_normal(random, 0, 0.3));
    state.roller_phase = lw_random_draw_uniform(random, 0, 2 * M_PI);
    state.motor_phase = lw_random_draw_uniform(random, 0, 2 * M_PI);
    /* A light barrier triggers the window once the load is entirely on the platform. */
    double start_time =
        (state.length + 0.04 + lw_random_draw_normal(random, 0, 0.003)) / state.speed;
    double time_step = 1 / (sample_rate * SUBSTEP_COUNT);
    char id[32];
    lw_format_string(id, sizeof id, "simulated-%zu", weighing_number);
    for (long tick = -lround((start_time + 0.2) / time_step);
         tick < (long)SAMPLE_COUNT * SUBSTEP_COUNT; tick++) {
        integrate_step(&state, start_time + (double)tick * time_step, time_step);
        if (tick < 0 || tick % SUBSTEP_COUNT)
            continue;
        double numbers[1 + CHANNEL_COUNT] = {mass};
        read_sensors(&state, random, numbers + 1);
        if (!lw_add_simulated_row(table, (const char *const[]){id}, 1, numbers, resolutions))
            return false;
    }
    return true;
}

static lw_status generate_tables(size_t example_count, const lw_context *context, lw_table *tables,
                                 lw_error *error) {
    lw_table *train = &tables[LW_TRAIN_TABLE];
    lw_table *test = &tables[LW_TEST_TABLE];
    static const char *const columns[] = {"id",    "mass", "cell1", "cell2", "cell3",
                                          "cell4", "ax",   "ay",    "az",    NULL};
    size_t training_count =
        example_count - lw_divide_round_up(example_count * 200, STUDY_WEIGHING_COUNT);
    if (!lw_add_simulated_columns(train, columns) || !lw_add_simulated_columns(test, columns))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0; i < example_count; i++) {
        LW_TRY(lw_report_progress(context, "simulating", (double)i / (double)example_count, "",
                                  error));
        lw_random random = lw_create_random(context, i);
        bool succeeded = i < training_count
                             ? add_weighing(training_masses[i % LW_COUNT(training_masses)], 120,
                                            i + 1, &random, train)
                             : add_weighing(test_mass, 135, i + 1, &random, test);
        if (!succeeded)
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

const lw_simulator lw_simulator_checkweigher = {
    .job = "measure",
    .default_example_count = STUDY_WEIGHING_COUNT,
    .generate_tables = generate_tables,
    .training_options = (const char *const[]){"id", "id", "target", "mass", NULL},
};
