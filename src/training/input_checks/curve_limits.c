/* Each limit is the extreme of the reference examples plus margin x tail scale. The tail scale
 * makes the statistics comparable, so one margin, calibrated by leave-one-group-out, bounds the
 * fraction of curves outside any limit, whatever the number of examples and channels. */
#include "training/input_checks/curve_limits.h"

#include "base/statistics.h"

enum { MIN_REFERENCE_COUNT = 200, MAX_REFERENCE_COUNT = 10000, MAX_CHANNEL_COUNT_TOTAL = 400000 };

/* A quantile needs this many scores above it. */
enum { MIN_CALIBRATION_COUNT = 5 };

/* In tail scales: the distance that separates an outlier from the other reference examples. */
static const double outlier_distance = 5;
/* The fraction of the reference examples that may be ignored as outliers. */
static const double max_outlier_fraction = 0.005;
/* The margin is extrapolated from this upper quantile, which a few outliers cannot move. */
static const double calibration_fraction = 0.03;
static const double min_margin = 0.25;
/* A measured value may lie outside its training range by this fraction, and so may a statistic. */
static const double regression_margin = 0.25;
/* Run lengths have long tails, so they are compared as log(length + run_length_offset). */
static const double run_length_offset = 3;

/* One side of one statistic. A lower side negates the values, so larger is always more extreme. */
typedef struct {
    size_t channel;
    lw_statistic statistic;
    double sign;
    double scale;   /* of an exponential distribution fitted to the largest values */
    double extreme; /* the largest value */
} statistic_tail;

typedef struct {
    const lw_schema *schema;
    const lw_examples *examples;
    lw_indices reference;
    double *statistics; /* [reference example][channel][statistic] */
    statistic_tail *tails;
    size_t tail_count;
    size_t *rows; /* the indices into `reference` that are not outliers */
    size_t row_count;
    double *values; /* scratch, one for each reference example */
    double *scores; /* likewise */
} limit_fit;

static void free_limit_fit(limit_fit *fit) {
    lw_indices_free(&fit->reference);
    free(fit->statistics);
    free(fit->tails);
    free(fit->rows);
    free(fit->values);
    free(fit->scores);
}

static bool is_run_length(lw_statistic statistic) {
    return statistic == LW_STATISTIC_FLAT_RUN || statistic == LW_STATISTIC_INTERIOR_FLAT_RUN;
}

static double get_statistic(const limit_fit *fit, const statistic_tail *side, size_t index) {
    size_t channel_index = fit->rows[index] * fit->schema->input_count + side->channel;
    return fit->statistics[channel_index * LW_STATISTIC_COUNT + side->statistic];
}

static double get_tail_value(const limit_fit *fit, const statistic_tail *side, size_t index) {
    double value = get_statistic(fit, side, index);
    return side->sign * (is_run_length(side->statistic) ? log(value + run_length_offset) : value);
}

/* The order statistics from rank count / 4 to rank count estimate a tail's scale. */
static size_t count_tail_values(size_t row_count) {
    return lw_max(row_count / 10, lw_min(row_count / 2, 10));
}

/* A statistic that is almost constant, or quantized, still needs a margin. */
static double compute_min_scale(const limit_fit *fit, const statistic_tail *side, double median) {
    const lw_input *input = &fit->schema->inputs[side->channel];
    if (side->statistic == LW_STATISTIC_LENGTH)
        return 0.005 * fabs(median);
    if (is_run_length(side->statistic))
        return 0.1;
    return (side->statistic == LW_STATISTIC_ROUGHNESS ? 1e-4 : 1e-3) * (input->max - input->min);
}

/* Leaves the tail's values in fit->values, in ascending order. */
static void fit_tail(limit_fit *fit, statistic_tail *side) {
    size_t last = fit->row_count - 1;
    double *values = fit->values;
    for (size_t index = 0; index <= last; index++)
        values[index] = get_tail_value(fit, side, index);
    side->extreme = lw_compute_quantile(values, fit->row_count, 1);
    size_t inner_rank = count_tail_values(fit->row_count);
    size_t outer_rank = inner_rank / 4;
    double scale = (values[last - outer_rank] - values[last - inner_rank]) /
                   log((double)(inner_rank + 1) / (double)(outer_rank + 1));
    double spread = values[last - fit->row_count / 20] - values[fit->row_count / 20];
    side->scale = fmax(fmax(scale, 0.05 * spread), compute_min_scale(fit, side, values[last / 2]));
}

/* One mislabelled or corrupt curve would otherwise widen a limit until it accepts anything. */
static lw_status remove_outliers(limit_fit *fit, lw_error *error) {
    size_t row_count = fit->row_count;
    size_t max_outlier_count = (size_t)round(max_outlier_fraction * (double)row_count);
    if (!max_outlier_count)
        return LW_OK;
    for (statistic_tail *side = fit->tails; side < fit->tails + fit->tail_count; side++) {
        fit_tail(fit, side);
        double boundary = side->extreme;
        for (size_t index = row_count - 1; index >= row_count - max_outlier_count; index--)
            if (fit->values[index] - fit->values[index - 1] > outlier_distance * side->scale)
                boundary = fit->values[index - 1];
        for (size_t index = 0; index < row_count; index++)
            fit->scores[index] = fmax(fit->scores[index],
                                      (get_tail_value(fit, side, index) - boundary) / side->scale);
    }
    LW_OWNED size_t *order = lw_argsort_values(fit->scores, row_count);
    if (!order)
        return lw_fail_out_of_memory(error);
    while (row_count - fit->row_count < max_outlier_count &&
           fit->scores[order[fit->row_count - 1]] > 0)
        fit->row_count--;
    memcpy(fit->rows, order, fit->row_count * sizeof *order);
    return LW_OK;
}

static size_t get_group(const limit_fit *fit, size_t index) {
    size_t example = fit->reference.indices[fit->rows[index]];
    return fit->examples->groups ? fit->examples->groups[example] : example;
}

/* Raises each score to the example's excess over the extreme of all other groups, in scales. */
static void update_leave_group_out_scores(limit_fit *fit, const statistic_tail *side) {
    size_t extreme_index = 0;
    for (size_t index = 0; index < fit->row_count; index++) {
        fit->values[index] = get_tail_value(fit, side, index);
        extreme_index = fit->values[index] > fit->values[extreme_index] ? index : extreme_index;
    }
    size_t extreme_group = get_group(fit, extreme_index);
    double other_extreme = -INFINITY;
    for (size_t index = 0; index < fit->row_count; index++)
        if (get_group(fit, index) != extreme_group)
            other_extreme = fmax(other_extreme, fit->values[index]);
    for (size_t index = 0; index < fit->row_count; index++) {
        bool is_excluded = get_group(fit, index) == extreme_group && isfinite(other_extreme);
        double excess = fit->values[index] - (is_excluded ? other_extreme : side->extreme);
        fit->scores[index] = fmax(fit->scores[index], excess / side->scale);
    }
}

/* Scores have a unit exponential tail if the scales are exact. With a scale estimated from d values
 * it is a Lomax distribution: P(excess > x) = (1 + x / d)^-d. */
static double calibrate_margin(limit_fit *fit, double reject_fraction) {
    for (size_t index = 0; index < fit->row_count; index++)
        fit->scores[index] = -INFINITY;
    for (statistic_tail *side = fit->tails; side < fit->tails + fit->tail_count; side++) {
        fit_tail(fit, side);
        update_leave_group_out_scores(fit, side);
    }
    double fraction =
        fmin(0.5, fmax(calibration_fraction, MIN_CALIBRATION_COUNT / (double)fit->row_count));
    double degrees_of_freedom = fmax(3, 0.4 * (double)count_tail_values(fit->row_count));
    /* The tail model is only approximate, so it aims at half the fraction. */
    double margin =
        lw_compute_quantile(fit->scores, fit->row_count, 1 - fraction) +
        degrees_of_freedom * (pow(2 * fraction / reject_fraction, 1 / degrees_of_freedom) - 1);
    if (reject_fraction * (double)fit->row_count >= MIN_CALIBRATION_COUNT)
        margin =
            fmin(margin, lw_compute_quantile(fit->scores, fit->row_count, 1 - reject_fraction));
    return fmax(min_margin, margin);
}

/* A rare mode makes a tail look heavy, and its limit too wide. So a limit extends by at most half
 * of the reference range, or by more while under 100 examples show too little of that range. */
static double compute_max_extension(const limit_fit *fit, const lw_acceptance_limit *limit) {
    return fmax(0.5, 50 / (double)fit->row_count) * (limit->max - limit->min);
}

static void set_limit(const limit_fit *fit, const statistic_tail *side, double margin,
                      lw_acceptance_limit *limit) {
    limit->min = INFINITY;
    limit->max = -INFINITY;
    for (size_t index = 0; index < fit->row_count; index++) {
        limit->min = fmin(limit->min, get_statistic(fit, side, index));
        limit->max = fmax(limit->max, get_statistic(fit, side, index));
    }
    double bound = side->extreme + margin * side->scale;
    if (is_run_length(side->statistic))
        bound = exp(bound) - run_length_offset;
    else
        bound =
            fmin(bound, side->extreme + fmax(compute_max_extension(fit, limit),
                                             margin * compute_min_scale(fit, side, limit->max)));
    if (!fit->schema->has_classes)
        bound += regression_margin * (limit->max - limit->min);
    *(side->sign > 0 ? &limit->upper : &limit->lower) = side->sign * bound;
}

static void list_tails(limit_fit *fit, size_t channel) {
    for (lw_statistic statistic = 0; statistic < LW_STATISTIC_SLOPE; statistic++) {
        if ((fit->schema->max_length == 1 && statistic != LW_STATISTIC_FINAL) ||
            (statistic == LW_STATISTIC_LENGTH && fit->tails[0].channel != channel))
            continue;
        fit->tails[fit->tail_count++] =
            (statistic_tail){.channel = channel, .statistic = statistic, .sign = 1};
        /* For the others, a small value is no sign of a fault. */
        if (!is_run_length(statistic) && statistic != LW_STATISTIC_SPIKE &&
            statistic != LW_STATISTIC_RISE && statistic != LW_STATISTIC_FALL)
            fit->tails[fit->tail_count++] =
                (statistic_tail){.channel = channel, .statistic = statistic, .sign = -1};
    }
}

static lw_status select_reference_examples(const lw_training_set *set, size_t ok_class,
                                           lw_indices *reference, lw_error *error) {
    LW_AUTO(lw_indices_free)
    lw_indices conforming = {.indices = lw_alloc_zeroed(set->indices.count, sizeof(size_t))};
    if (!conforming.indices)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < set->indices.count; row++)
        if (ok_class == LW_NONE || lw_training_set_get_label(set, row) == ok_class)
            conforming.indices[conforming.count++] = set->indices.indices[row];
    size_t max_count =
        lw_max(MAX_CHANNEL_COUNT_TOTAL / set->examples->channel_count, MIN_REFERENCE_COUNT);
    lw_training_set conforming_set = *set;
    conforming_set.indices = conforming;
    return lw_subsample_examples(&conforming_set, lw_min(max_count, MAX_REFERENCE_COUNT), reference,
                                 error);
}

lw_status lw_fit_curve_limits(const lw_inference_model *model, const lw_training_set *set,
                              double novelty_fraction, lw_schema *schema, lw_error *error) {
    LW_AUTO(free_limit_fit) limit_fit fit = {.schema = schema, .examples = set->examples};
    LW_TRY(select_reference_examples(set, model->ok_class, &fit.reference, error));
    size_t channel_count = schema->input_count;
    fit.row_count = fit.reference.count;
    fit.statistics =
        lw_alloc_zeroed(fit.row_count * channel_count, sizeof(double[LW_STATISTIC_COUNT]));
    fit.tails = lw_alloc_zeroed(2 * channel_count, sizeof(statistic_tail[LW_STATISTIC_COUNT]));
    fit.rows = lw_alloc_zeroed(fit.row_count, sizeof *fit.rows);
    fit.values = lw_alloc_zeroed(fit.row_count, sizeof *fit.values);
    fit.scores = lw_alloc_zeroed(fit.row_count, sizeof *fit.scores);
    if (!fit.statistics || !fit.tails || !fit.rows || !fit.values || !fit.scores)
        return lw_fail_out_of_memory(error);
    for (size_t channel = 0; channel < channel_count; channel++) {
        lw_input *input = &schema->inputs[channel];
        lw_free_pointer(&input->limits);
        if (fit.row_count < 2 || input->min == input->max)
            continue;
        input->limits = lw_acceptance_limits_create();
        if (!input->limits)
            return lw_fail_out_of_memory(error);
        list_tails(&fit, channel);
    }
    if (!fit.tail_count)
        return LW_OK;
    for (size_t row = 0; row < fit.row_count; row++) {
        const lw_curve *curve = &set->examples->curves[fit.reference.indices[row]];
        fit.rows[row] = row;
        for (size_t channel = 0; channel < channel_count; channel++)
            lw_compute_statistics(lw_curve_get_channel(curve, channel), curve->step_count,
                                  fit.statistics +
                                      (row * channel_count + channel) * LW_STATISTIC_COUNT);
    }
    LW_TRY(remove_outliers(&fit, error));
    double margin = calibrate_margin(&fit, 2 * novelty_fraction);
    for (const statistic_tail *side = fit.tails; side < fit.tails + fit.tail_count; side++)
        set_limit(&fit, side, margin, &schema->inputs[side->channel].limits[side->statistic]);
    return LW_OK;
}
