/* A torque-controlled screwdriver and an M4 joint, sampled at 1 kHz.
 *
 * The tool runs the screw down fast, slows once the torque passes a threshold, stops at the target
 * torque or at its time limit, and releases. The four states differ only in the joint, and each
 * fault ranges from gross to slight, so the classes overlap. docs/classify.md describes them. */
#include "simulate/simulator.h"

#include "base/memory.h"

typedef enum { OK, FLOATING, NOT_DRIVEN, CROOKED, STATE_COUNT } joint_state;

static const char *const state_names[STATE_COUNT] = {"OK", "floating", "not driven in", "crooked"};
static const size_t study_counts[STATE_COUNT] = {370, 382, 194, 243};

enum { STUDY_CURVE_COUNT = 1189, MAX_SAMPLE_COUNT = 4658, RELEASE_SAMPLE_COUNT = 40 };

/* Degrees, newton meters, seconds and revolutions per minute */
static const double sample_time = 0.001;
static const double fast_speed = 450;
static const double slow_speed = 60;
static const double shift_torque = 0.45;
static const double target_torque = 1.5;

typedef struct {
    double engagement_angle; /* at which the thread starts */
    double contact_angle; /* at which the head seats, or something stops the screw short of that */
    double embedment_angle; /* over which the surfaces bed in */
    double stiffness;       /* torque per degree after that, friction included */
    double max_torque;      /* at which the thread strips or the bit slips */
    double thread_torque;   /* of the running thread */
    double binding_torque;  /* the thread torque that a tilted screw gains per turn */
    double ripple_fraction; /* once per turn, as a fraction of the thread torque */
    double phase;
    double noise;
    double abort_angle; /* at which the operator stops a screw that does not tighten */
} joint_parameters;

static double draw_log_normal(lw_random *random, double median, double log_deviation) {
    return median * exp(lw_random_draw_normal(random, 0, log_deviation));
}

static double draw_log_uniform(lw_random *random, double min_value, double max_value) {
    return exp(lw_random_draw_uniform(random, log(min_value), log(max_value)));
}

static joint_parameters draw_conforming_joint(lw_random *random) {
    joint_parameters joint = {.max_torque = INFINITY, .abort_angle = INFINITY};
    double friction = draw_log_normal(random, 1, 0.15);
    joint.engagement_angle = 60 + lw_random_draw_uniform(random, 0, 360);
    joint.contact_angle = joint.engagement_angle + 360 * lw_random_draw_normal(random, 8, 0.12);
    joint.embedment_angle = draw_log_normal(random, 14, 0.3);
    joint.stiffness = friction * draw_log_normal(random, 0.022, 0.18);
    joint.thread_torque = friction * draw_log_normal(random, 0.06, 0.3);
    joint.binding_torque = draw_log_uniform(random, 0.0005, 0.008);
    joint.ripple_fraction = draw_log_uniform(random, 0.03, 0.2);
    joint.phase = lw_random_draw_uniform(random, 0, 2 * M_PI);
    joint.noise = draw_log_normal(random, 0.008, 0.3);
    return joint;
}

static void add_fault(joint_parameters *joint, joint_state fault, lw_random *random) {
    if (fault == FLOATING) {
        /* A chip or a short hole stops the screw early, and yields more or less than the joint
         * would. */
        joint->contact_angle -= 360 * draw_log_uniform(random, 0.3, 4);
        joint->stiffness *= draw_log_normal(random, 0.7, 0.4);
        joint->embedment_angle *= draw_log_normal(random, 1.6, 0.4);
    } else if (fault == NOT_DRIVEN) {
        /* The thread never engages, or it strips or the bit slips below the target torque.
         */
        joint->abort_angle = joint->contact_angle + 360 * draw_log_uniform(random, 1, 25);
        if (lw_random_draw_uniform(random, 0, 1) < 0.6)
            joint->engagement_angle = joint->contact_angle = INFINITY;
        else
            joint->max_torque = lw_random_draw_uniform(random, 0.3, 1.35);
    } else if (fault == CROOKED) {
        /* A tilted screw cuts across the thread: it drags, wobbles, and seats on one side first. */
        double tilt = draw_log_uniform(random, 0.03, 1);
        joint->engagement_angle += 360 * tilt * draw_log_uniform(random, 0.1, 4);
        joint->contact_angle =
            fmax(joint->contact_angle, joint->engagement_angle + 360 * 7) - 200 * tilt;
        joint->binding_torque += tilt * draw_log_normal(random, 0.25, 0.5);
        joint->ripple_fraction += tilt * lw_random_draw_uniform(random, 0.1, 0.6);
        joint->embedment_angle *= 1 + 6 * tilt;
    }
}

static double compute_load_torque(const joint_parameters *joint, double angle) {
    const double idle_torque = 0.012;
    double ripple = sin(angle * M_PI / 180 + joint->phase);
    double engaged_turns = fmax(0, angle - joint->engagement_angle) / 360;
    double thread =
        (joint->thread_torque * fmin(engaged_turns, 1) + joint->binding_torque * engaged_turns) *
        (1 + joint->ripple_fraction * ripple);
    /* Hertzian contact rounds the knee: quadratic while the surfaces bed in, then linear. */
    double angle_after_contact = fmax(0, angle - joint->contact_angle);
    double clamp = joint->stiffness *
                   (angle_after_contact < joint->embedment_angle
                        ? angle_after_contact * angle_after_contact / (2 * joint->embedment_angle)
                        : angle_after_contact - joint->embedment_angle / 2);
    double torque = idle_torque * (1 + 0.3 * ripple) + thread + clamp;
    if (torque <= joint->max_torque)
        return torque;
    double angle_after_yield = (torque - joint->max_torque) / joint->stiffness;
    return joint->max_torque * (0.25 + 0.75 * exp(-angle_after_yield / 150)) *
           (1 + 0.15 * ripple * fmin(1, angle_after_yield / 90));
}

static bool add_tightening_curve(const joint_parameters *joint, const char *const strings[2],
                                 lw_random *random, lw_table *table) {
    static const double resolutions[] = {10, 1000, 1};
    double angle = 0;
    double speed = 0;
    double chatter = 0;
    double set_speed = fast_speed;
    double measured_torque = 0;
    for (size_t sample = 0, stop_sample = MAX_SAMPLE_COUNT - RELEASE_SAMPLE_COUNT;
         sample < stop_sample + RELEASE_SAMPLE_COUNT; sample++) {
        double samples_after_stop = sample < stop_sample ? 0 : (double)(sample - stop_sample);
        chatter = 0.9 * chatter + lw_random_draw_normal(random, 0, 0.01); /* stick-slip friction */
        double torque =
            compute_load_torque(joint, angle) * (1 + chatter) * exp(-samples_after_stop / 6);
        /* The motor follows its set speed with a lag, and sags under load. */
        double loaded_speed = sample < stop_sample ? set_speed * (1 - 0.12 * torque) : 0;
        speed += (loaded_speed - speed) * (loaded_speed < speed ? 0.25 : 0.02);
        angle += 6 * speed * sample_time;
        measured_torque +=
            0.5 * (torque + lw_random_draw_normal(random, 0, 2 * joint->noise) - measured_torque);
        set_speed = measured_torque > shift_torque ? slow_speed : set_speed;
        if (sample < stop_sample &&
            (measured_torque >= target_torque || angle > joint->abort_angle))
            stop_sample = sample + 1;
        const double numbers[] = {angle, measured_torque,
                                  speed + lw_random_draw_normal(random, 0, 1.5)};
        if (!lw_add_simulated_row(table, strings, 2, numbers, resolutions))
            return false;
    }
    return true;
}

static lw_status generate_tables(size_t example_count, const lw_context *context, lw_table *tables,
                                 lw_error *error) {
    lw_table *train = &tables[LW_TRAIN_TABLE];
    lw_table *test = &tables[LW_TEST_TABLE];
    static const char *const columns[] = {"id", "state", "angle", "torque", "speed", NULL};
    LW_OWNED size_t *states = lw_alloc_zeroed(example_count, sizeof *states);
    if (!states || !lw_add_simulated_columns(train, columns) ||
        !lw_add_simulated_columns(test, columns))
        return lw_fail_out_of_memory(error);
    for (size_t i = 0, fault = 0, cumulative_count = 0; i < example_count; i++) {
        while (i * STUDY_CURVE_COUNT >= (cumulative_count + study_counts[fault]) * example_count)
            cumulative_count += study_counts[fault++];
        states[i] = fault;
    }
    lw_random shuffle_random = lw_create_random(context, 0);
    lw_shuffle_indices(&shuffle_random, states, example_count);
    size_t generated_counts[STATE_COUNT] = {0};
    for (size_t i = 0; i < example_count; i++) {
        LW_TRY(lw_report_progress(context, "simulating", (double)i / (double)example_count, "",
                                  error));
        lw_random random = lw_create_random(context, i + 1);
        joint_parameters joint = draw_conforming_joint(&random);
        add_fault(&joint, (joint_state)states[i], &random);
        char id[32];
        lw_format_string(id, sizeof id, "simulated-%zu", i + 1);
        const char *const strings[] = {id, state_names[states[i]]};
        if (!add_tightening_curve(&joint, strings, &random,
                                  generated_counts[states[i]]++ % 5 == 2 ? test : train))
            return lw_fail_out_of_memory(error);
    }
    return LW_OK;
}

const lw_simulator lw_simulator_fastening = {
    .job = "classify",
    .default_example_count = STUDY_CURVE_COUNT,
    .generate_tables = generate_tables,
    .training_options = (const char *const[]){"id", "id", "target", "state", NULL},
};
