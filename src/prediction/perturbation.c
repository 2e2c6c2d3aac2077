#include "prediction/perturbation.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "data/series.h"
#include "inference/pass_score.h"
#include "prediction/output_kind.h"
#include "training/input_type.h"
#include "training/prototypes.h"

#include <string.h>

/* Progress is reported after this many examples per thread. */
enum { EXAMPLES_PER_THREAD = 4 };
/* The number of equal segments into which a curve is divided. */
enum { SEGMENT_COUNT = 8 };

/* What the worker threads share. */
typedef struct {
    const lw_model *model;
    lw_curve_selection selection;
    size_t first_index; /* of the current chunk, in `selection` */
    lw_executor *executors;
    double *sample_buffers; /* [worker][sample_capacity] */
    size_t sample_capacity;
    float *output_buffers; /* [worker][output] */
    float *weights;
} perturbation_task;

/* One example and its perturbed copy. */
typedef struct {
    const lw_model *model;
    const lw_schema *schema;
    lw_executor *executor;
    lw_curve curve;
    double *perturbed_samples; /* [channel][step] */
    float *original_output;
    size_t predicted_class;
    size_t contrast_class; /* which the predicted class is compared with; 0 for a numeric target */
} perturbation;

/* How the change of the output is measured, for one lw_output_kind. */
typedef struct {
    /* Optional: runs once per example, after its original output is computed. */
    void (*prepare_comparison)(perturbation *example);
    /* Returns how much `output` differs from example->original_output; at least 0. */
    float (*compare_output)(const perturbation *example, const float *output);
} effect_metric;

/* How an example is perturbed, for one lw_input_kind. */
typedef struct {
    size_t segment_count; /* 0 if the positions are the steps of the window */
    /* Writes the weight of each input, and then of each position. */
    void (*perturb_example)(const perturbation *example, float *weights);
} perturbation_strategy;

static void restore_channel(const perturbation *example, size_t channel) {
    size_t step_count = example->curve.step_count;
    memcpy(example->perturbed_samples + channel * step_count,
           lw_curve_get_channel(&example->curve, channel),
           step_count * sizeof *example->perturbed_samples);
}

/* Returns the conforming class or, if that is the predicted one or there is none, the runner-up. */
static size_t select_contrast_class(const lw_inference_model *model, const float *probabilities,
                                    size_t predicted_class) {
    if (model->ok_class != LW_NONE && model->ok_class != predicted_class)
        return model->ok_class;
    size_t runner_up = predicted_class ? 0 : 1;
    for (size_t i = 0; i < model->schema.classes.count; i++)
        if (i != predicted_class && probabilities[i] > probabilities[runner_up])
            runner_up = i;
    return runner_up;
}

static void select_compared_classes(perturbation *example) {
    example->predicted_class =
        lw_find_most_probable_class(example->schema->classes.count, example->original_output);
    example->contrast_class = select_contrast_class(
        &example->model->inference, example->original_output, example->predicted_class);
}

static float compute_log_odds(const perturbation *example, const float *probabilities) {
    return logf((probabilities[example->predicted_class] + 1e-6F) /
                (probabilities[example->contrast_class] + 1e-6F));
}

static float compute_log_odds_decrease(const perturbation *example, const float *output) {
    return fmaxf(0, compute_log_odds(example, example->original_output) -
                        compute_log_odds(example, output));
}

static float compute_l1_distance(const perturbation *example, const float *output) {
    float distance = 0;
    for (size_t i = 0; i < lw_schema_get_output_count(example->schema); i++)
        distance += fabsf(output[i] - example->original_output[i]);
    return distance;
}

static const effect_metric *get_effect_metric(const lw_schema *schema) {
    static const effect_metric metrics[] = {
        [LW_OUTPUT_CLASS] = {.prepare_comparison = select_compared_classes,
                             .compare_output = compute_log_odds_decrease},
        [LW_OUTPUT_VALUE] = {.compare_output = compute_l1_distance},
        [LW_OUTPUT_FORECAST] = {.compare_output = compute_l1_distance},
    };
    _Static_assert(LW_COUNT(metrics) == LW_OUTPUT_KIND_COUNT, "expected one per lw_output_kind");
    return &metrics[lw_get_output_kind(schema)];
}

/* Predicts the perturbed copy, restores `perturbed_channel`, and returns the change of the output.
 */
static float measure_effect(const perturbation *example, size_t perturbed_channel) {
    size_t step_count = example->curve.step_count;
    lw_curve curve = {.samples = example->perturbed_samples,
                      .step_count = step_count,
                      .channel_stride = step_count};
    lw_executor_run_forward(example->executor, &curve, 1, 0);
    restore_channel(example, perturbed_channel);
    const float *output = lw_executor_get_output(example->executor, 0);
    return get_effect_metric(example->schema)->compare_output(example, output);
}

/* For rows and series. Each input is set to missing, which the graph imputes, except that the
 * target's history is made constant. Then each past target is increased by one typical step. */
static void perturb_inputs_and_lags(const perturbation *example, float *weights) {
    const lw_inference_model *model = &example->model->inference;
    const lw_schema *schema = example->schema;
    size_t step_count = example->curve.step_count;
    for (size_t channel = 0; channel < schema->input_count; channel++) {
        bool is_target = lw_get_input_type(schema->kind)->is_windowed && channel == 0;
        double replacement =
            is_target ? lw_inference_get_output_offset(model, &example->curve) : NAN;
        for (size_t step = 0; step < step_count; step++)
            example->perturbed_samples[channel * step_count + step] = replacement;
        weights[channel] = measure_effect(example, channel);
    }
    for (size_t lag = 0; lag < lw_min(schema->window, step_count); lag++) {
        example->perturbed_samples[step_count - 1 - lag] +=
            model->scale.factor / (double)schema->horizon;
        weights[schema->input_count + lag] = measure_effect(example, 0);
    }
}

/* For curves. Each segment of each channel is replaced with the prototype of the contrast class. */
static void perturb_segments(const perturbation *example, float *weights) {
    size_t channel_count = example->schema->input_count;
    size_t step_count = example->curve.step_count;
    float max_weight = -1;
    for (size_t channel = 0; channel < channel_count; channel++) {
        float effects[SEGMENT_COUNT];
        for (size_t segment = 0; segment < SEGMENT_COUNT; segment++) {
            size_t end_step = (segment + 1) * step_count / SEGMENT_COUNT;
            for (size_t step = segment * step_count / SEGMENT_COUNT; step < end_step; step++) {
                double replacement =
                    lw_interpolate_prototype(example->model, example->contrast_class, channel,
                                             ((double)step + 0.5) / (double)step_count);
                if (!isnan(replacement))
                    example->perturbed_samples[channel * step_count + step] = replacement;
            }
            effects[segment] = measure_effect(example, channel);
            weights[channel] += effects[segment];
        }
        if (weights[channel] > max_weight)
            memcpy(weights + channel_count, effects, sizeof effects);
        max_weight = fmaxf(max_weight, weights[channel]);
    }
}

static const perturbation_strategy strategies[] = {
    [LW_INPUT_CURVES] = {.segment_count = SEGMENT_COUNT, .perturb_example = perturb_segments},
    [LW_INPUT_SERIES] = {.perturb_example = perturb_inputs_and_lags},
    [LW_INPUT_ROWS] = {.perturb_example = perturb_inputs_and_lags},
};

size_t lw_count_explanation_positions(const lw_schema *schema) {
    size_t segment_count = strategies[schema->kind].segment_count;
    return segment_count ? segment_count : schema->window;
}

/* Returns the part of the curve at `selection_index` that the model reads. */
static lw_curve get_input_curve(const lw_schema *schema, lw_curve_selection selection,
                                size_t selection_index) {
    lw_curve curve = selection.curves[selection.indices[selection_index]];
    return lw_get_input_type(schema->kind)->is_windowed ? lw_get_last_window(schema, curve) : curve;
}

static void explain_example(void *user_data, size_t chunk_offset, size_t worker_index) {
    const perturbation_task *task = user_data;
    const lw_schema *schema = &task->model->inference.schema;
    size_t output_count = lw_schema_get_output_count(schema);
    size_t selection_index = task->first_index + chunk_offset;
    perturbation example = {.model = task->model,
                            .schema = schema,
                            .executor = &task->executors[worker_index],
                            .curve = get_input_curve(schema, task->selection, selection_index),
                            .perturbed_samples =
                                task->sample_buffers + worker_index * task->sample_capacity,
                            .original_output = task->output_buffers + worker_index * output_count};
    for (size_t channel = 0; channel < schema->input_count; channel++)
        restore_channel(&example, channel);
    lw_executor_run_forward(example.executor, &example.curve, 1, 0);
    memcpy(example.original_output, lw_executor_get_output(example.executor, 0),
           output_count * sizeof *example.original_output);
    const effect_metric *metric = get_effect_metric(schema);
    if (metric->prepare_comparison)
        metric->prepare_comparison(&example);
    float *weights = task->weights + selection_index * (schema->input_count +
                                                        lw_count_explanation_positions(schema));
    strategies[schema->kind].perturb_example(&example, weights);
}

lw_status lw_compute_perturbation_weights(const lw_model *model, lw_curve_selection selection,
                                          const lw_context *context, float *weights,
                                          lw_error *error) {
    const lw_schema *schema = &model->inference.schema;
    size_t thread_count = lw_get_thread_count(context);
    size_t max_step_count = schema->window;
    for (size_t i = 0; i < selection.count; i++)
        max_step_count = lw_max(max_step_count, get_input_curve(schema, selection, i).step_count);
    size_t sample_capacity = max_step_count * schema->input_count;
    LW_OWNED double *sample_buffers =
        lw_alloc_zeroed(thread_count, sample_capacity * sizeof *sample_buffers);
    LW_OWNED float *output_buffers =
        lw_alloc_zeroed(thread_count, lw_schema_get_output_count(schema) * sizeof *output_buffers);
    LW_AUTO(lw_executor_pool_free) lw_executor_pool pool = {0};
    if (!sample_buffers || !output_buffers)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_executor_pool_init(&pool, thread_count, &model->inference.graph, 1, false, error));
    perturbation_task task = {.model = model,
                              .selection = selection,
                              .executors = pool.executors,
                              .sample_buffers = sample_buffers,
                              .sample_capacity = sample_capacity,
                              .output_buffers = output_buffers,
                              .weights = weights};
    size_t chunk_size = EXAMPLES_PER_THREAD * thread_count;
    for (; task.first_index < selection.count; task.first_index += chunk_size) {
        LW_TRY(lw_report_progress(context, "explaining",
                                  (double)task.first_index / (double)selection.count, "", error));
        lw_run_parallel(thread_count, lw_min(chunk_size, selection.count - task.first_index),
                        explain_example, &task);
    }
    return LW_OK;
}
