#include "features/grey_relational.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "signal/curve.h"

#include <math.h>

static const lw_option_spec specs[] = {
    {.info = {"rho", "R",
              "the distinguishing coefficient of the grey relational grades (default 0.5)",
              LW_FOR_TRAIN | LW_FOR_RANK},
     .type = LW_OPTION_NUMBER,
     .min_value = 1e-3,
     .max_value = 1,
     .jobs = "match",
     .default_value = "0.5",
     .field_offset = offsetof(lw_grey_config, rho)}};

const lw_option_group lw_grey_options = {.config_size = sizeof(lw_grey_config), LW_SPECS(specs)};

const char *const lw_grey_scaling_names[LW_GREY_SCALING_COUNT] = {"initial", "mean", "range"};

/* A divisor below this fraction of the column's magnitude would make its grade unstable. */
static const double min_relative_divisor = 0.02;
enum { BLOCK_ROW_COUNT = 2048 };

typedef struct {
    lw_grey_column *columns;
    const lw_grey_column *target;
    size_t row_count;
    double rho;
    double min_distances[LW_GREY_SCALING_COUNT]; /* over all the columns */
    double max_distances[LW_GREY_SCALING_COUNT];
} grading_task;

static void fit_column_scalings(void *user_data, size_t column_index, size_t worker) {
    (void)worker;
    const grading_task *task = user_data;
    lw_grey_column *column = &task->columns[column_index];
    lw_channel_summary summary = column->values
                                     ? lw_summarize_channel(column->values, task->row_count)
                                     : (lw_channel_summary){0};
    bool varies = summary.max > summary.min;
    column->is_constant = column->values && !varies;
    double magnitude = varies ? fmax(fabs(summary.mean), (summary.max - summary.min) / 4) : 0;
    double divisors[] = {[LW_GREY_SCALING_INITIAL] =
                             varies ? lw_get_sample(column->values, task->row_count, 0) : 0,
                         [LW_GREY_SCALING_MEAN] = summary.mean,
                         [LW_GREY_SCALING_RANGE] = summary.max - summary.min};
    for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
        bool is_range = scaling == LW_GREY_SCALING_RANGE;
        bool is_defined =
            varies && (is_range || fabs(divisors[scaling]) > min_relative_divisor * magnitude);
        column->offsets[scaling] = is_range ? summary.min : 0;
        column->scale_factors[scaling] = is_defined ? 1 / divisors[scaling] : NAN;
        column->min_distances[scaling] = INFINITY;
        column->max_distances[scaling] = 0;
    }
}

/* Writes |scaled target - scaled value| for the rows of one block that have both values, and
 * returns their count; 0 if the scaling is undefined. */
static size_t compute_distances(const grading_task *task, const lw_grey_column *column,
                                size_t scaling, size_t first_row, double *restrict distances) {
    const lw_grey_column *target = task->target;
    if (isnan(column->scale_factors[scaling] + target->scale_factors[scaling]))
        return 0;
    size_t row_count = lw_min(task->row_count - first_row, BLOCK_ROW_COUNT);
    const double *x = column->values + first_row;
    const double *y = target->values + first_row;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < row_count; i++) {
        distances[i] = fabs((y[i] - target->offsets[scaling]) * target->scale_factors[scaling] -
                            (x[i] - column->offsets[scaling]) * column->scale_factors[scaling]);
        sum += fabs(x[i]) + fabs(y[i]);
    }
    if (lw_is_valid_sample(sum))
        return row_count;
    size_t valid_count = 0;
    for (size_t i = 0; i < row_count; i++)
        if (lw_is_valid_sample(x[i]) && lw_is_valid_sample(y[i]))
            distances[valid_count++] = distances[i];
    return valid_count;
}

static void find_distance_range(void *user_data, size_t column_index, size_t worker) {
    (void)worker;
    const grading_task *task = user_data;
    lw_grey_column *column = &task->columns[column_index];
    double distances[BLOCK_ROW_COUNT];
    for (size_t first_row = 0; first_row < task->row_count; first_row += BLOCK_ROW_COUNT) {
        for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
            size_t distance_count = compute_distances(task, column, scaling, first_row, distances);
            lw_channel_summary summary = lw_summarize_channel(distances, distance_count);
            column->min_distances[scaling] = fmin(column->min_distances[scaling], summary.min);
            column->max_distances[scaling] = fmax(column->max_distances[scaling], summary.max);
        }
    }
}

/* A grade is the mean of (min_distance + rho * max_distance) / (distance + rho * max_distance). */
static void compute_column_grades(void *user_data, size_t column_index, size_t worker) {
    (void)worker;
    const grading_task *task = user_data;
    lw_grey_column *column = &task->columns[column_index];
    double distances[BLOCK_ROW_COUNT];
    double sums[LW_GREY_SCALING_COUNT] = {0};
    double counts[LW_GREY_SCALING_COUNT] = {0};
    for (size_t first_row = 0; first_row < task->row_count; first_row += BLOCK_ROW_COUNT) {
        for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
            size_t distance_count = compute_distances(task, column, scaling, first_row, distances);
            double offset = task->rho * task->max_distances[scaling] + 1e-12;
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t i = 0; i < distance_count; i++)
                sum += 1 / (distances[i] + offset);
            sums[scaling] += (task->min_distances[scaling] + offset) * sum;
            counts[scaling] += (double)distance_count;
        }
    }
    for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++)
        column->grades[scaling] = sums[scaling] / counts[scaling];
}

static void rank_columns(lw_grey_column *columns, size_t column_count,
                         bool is_scaling_used[LW_GREY_SCALING_COUNT]) {
    for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
        is_scaling_used[scaling] = true;
        for (size_t index = 0; index < column_count; index++)
            is_scaling_used[scaling] &= !isnan(columns[index].grades[scaling]) ||
                                        isnan(columns[index].grades[LW_GREY_SCALING_RANGE]);
        for (lw_grey_column *column = columns; column < columns + column_count; column++) {
            column->ranks[scaling] = !isnan(column->grades[scaling]);
            for (size_t other = 0; other < column_count; other++)
                column->ranks[scaling] +=
                    columns[other].grades[scaling] > column->grades[scaling] + 1e-12;
            column->rank_sum = (scaling ? column->rank_sum : 0) +
                               (is_scaling_used[scaling] ? column->ranks[scaling] : 0);
        }
    }
    for (lw_grey_column *column = columns; column < columns + column_count; column++) {
        column->rank = 1;
        for (size_t other = 0; other < column_count; other++)
            column->rank += columns[other].rank_sum &&
                            (!column->rank_sum || columns[other].rank_sum < column->rank_sum);
    }
}

void lw_compute_grey_grades(lw_grey_column *columns, size_t column_count, size_t row_count,
                            const lw_grey_config *config, const lw_context *context,
                            bool is_scaling_used[LW_GREY_SCALING_COUNT]) {
    grading_task task = {.columns = columns,
                         .target = &columns[column_count],
                         .row_count = row_count,
                         .rho = config->rho,
                         .min_distances = {INFINITY, INFINITY, INFINITY}};
    size_t thread_count = lw_get_thread_count(context);
    lw_run_parallel(thread_count, column_count + 1, fit_column_scalings, &task);
    lw_run_parallel(thread_count, column_count, find_distance_range, &task);
    for (const lw_grey_column *column = columns; column < task.target; column++) {
        for (size_t scaling = 0; scaling < LW_GREY_SCALING_COUNT; scaling++) {
            task.min_distances[scaling] =
                fmin(task.min_distances[scaling], column->min_distances[scaling]);
            task.max_distances[scaling] =
                fmax(task.max_distances[scaling], column->max_distances[scaling]);
        }
    }
    lw_run_parallel(thread_count, column_count, compute_column_grades, &task);
    rank_columns(columns, column_count, is_scaling_used);
}

lw_grey_column *lw_compute_example_grey_grades(const lw_schema *schema, const lw_examples *examples,
                                               lw_indices rows, const lw_grey_config *config,
                                               const lw_context *context) {
    size_t input_count = examples->channel_count;
    LW_OWNED double *values = lw_alloc_zeroed(input_count + 1, rows.count * sizeof *values);
    LW_OWNED lw_grey_column *columns = lw_alloc_zeroed(input_count + 1, sizeof *columns);
    if (!values || !columns)
        return NULL;
    for (size_t column = 0; column <= input_count; column++) {
        bool is_input = column < input_count;
        double *column_values = values + column * rows.count;
        for (size_t row = 0; row < rows.count; row++)
            column_values[row] =
                is_input ? *lw_curve_get_channel(&examples->curves[rows.indices[row]], column)
                         : examples->targets[rows.indices[row]];
        columns[column].values =
            is_input && schema->inputs[column].categories.count ? NULL : column_values;
    }
    bool is_scaling_used[LW_GREY_SCALING_COUNT];
    lw_compute_grey_grades(columns, input_count, rows.count, config, context, is_scaling_used);
    return lw_move_pointer(&columns);
}
