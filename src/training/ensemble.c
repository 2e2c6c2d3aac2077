#include "training/ensemble.h"

#include "base/memory.h"
#include "inference/pass_score.h"

/* A member with a lower weight does not justify its size and inference time. */
static const double min_weight = 0.03;
/* The same for a member that has more parameters than all the others together. */
static const double min_largest_member_weight = 0.1;

/* A candidate whose squared error is within this factor of the lowest ties with it. */
static const double tie_error_ratio = 1.02;

/* An error is significantly worse than another if it exceeds it by this factor, and by this many
 * standard errors of their paired difference. Without the second test, the candidate that a few
 * groups happen to favor would displace an ensemble that generalizes better. */
static const double significant_error_ratio = 1.05;
static const double significant_standard_errors = 2;

enum { DESCENT_SWEEP_COUNT = 300, FALLBACK_STEP_COUNT = 8 };

typedef struct {
    double products[LW_MAX_CANDIDATES][LW_MAX_CANDIDATES]; /* sums of products of residuals */
    double misclassification_counts[LW_MAX_CANDIDATES];
    /* The mean squared error of one group (or example), with each weighted by its own error */
    double group_error_scale;
} residual_statistics;

void lw_out_of_fold_predictions_free(lw_out_of_fold_predictions *predictions) {
    lw_free_pointer(&predictions->validation_indices.indices);
    lw_free_pointer(&predictions->fold_indices);
    predictions->validation_indices.count = 0;
}

bool lw_can_calibrate_fold(const lw_out_of_fold_predictions *predictions, size_t row,
                           size_t test_fold) {
    size_t fold = predictions->fold_indices[row];
    return test_fold == LW_NONE ||
           (predictions->is_reverse_chronological ? fold > test_fold : fold != test_fold);
}

/* Adds one row to `statistics`, and returns the lowest squared error of a candidate on it. */
static double accumulate_residuals(const lw_out_of_fold_predictions *predictions, size_t row,
                                   residual_statistics *statistics) {
    const lw_examples *examples = predictions->examples;
    size_t example = predictions->validation_indices.indices[row];
    size_t output_count = predictions->output_count;
    double squared_errors[LW_MAX_CANDIDATES] = {0};
    for (size_t output = 0; output < output_count; output++) {
        float expected = lw_get_expected_output(examples, output_count, example, output);
        double residuals[LW_MAX_CANDIDATES];
        for (size_t i = 0; i < predictions->candidate_count; i++) {
            residuals[i] =
                (double)(predictions->outputs[i][row * output_count + output] - expected);
            squared_errors[i] += residuals[i] * residuals[i];
            for (size_t j = 0; j <= i; j++)
                statistics->products[j][i] = statistics->products[i][j] +=
                    residuals[i] * residuals[j];
        }
    }
    double min_squared_error = INFINITY;
    for (size_t i = 0; i < predictions->candidate_count; i++) {
        const float *probabilities = predictions->outputs[i] + row * output_count;
        min_squared_error = fmin(min_squared_error, squared_errors[i]);
        statistics->misclassification_counts[i] +=
            examples->labels &&
            lw_find_most_probable_class(output_count, probabilities) != examples->labels[example];
    }
    return min_squared_error;
}

static void compute_residual_statistics(const lw_out_of_fold_predictions *predictions,
                                        size_t test_fold, residual_statistics *statistics) {
    const size_t *groups = predictions->examples->groups;
    double group_error = 0;
    double squared_group_error_sum = 0;
    double total_error = 0;
    for (size_t row = 0, group = LW_NONE; row < predictions->validation_indices.count; row++) {
        size_t example = predictions->validation_indices.indices[row];
        if (!lw_can_calibrate_fold(predictions, row, test_fold))
            continue;
        if (!groups || groups[example] != group) {
            squared_group_error_sum += group_error * group_error;
            group_error = 0;
        }
        group = groups ? groups[example] : 0;
        double squared_error = accumulate_residuals(predictions, row, statistics);
        group_error += squared_error;
        total_error += squared_error;
    }
    statistics->group_error_scale =
        total_error > 0 ? (squared_group_error_sum + group_error * group_error) / total_error : 0;
}

static void prune_weights(const lw_out_of_fold_predictions *predictions, double *weights) {
    size_t count = predictions->candidate_count;
    size_t total_parameter_count = 0;
    for (size_t i = 0; i < count; i++)
        total_parameter_count += weights[i] < min_weight ? 0 : predictions->parameter_counts[i];
    double remaining_sum = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_largest = 2 * predictions->parameter_counts[i] > total_parameter_count;
        if (weights[i] < (is_largest ? min_largest_member_weight : min_weight))
            weights[i] = 0;
        remaining_sum += weights[i];
    }
    for (size_t i = 0; i < count; i++)
        weights[i] /= remaining_sum;
}

/* Least squares on the simplex, by pairwise coordinate descent. The penalty, `shrinkage` times the
 * squared distance from uniform weights, discounts a lead that a few examples could cause. */
static void solve_simplex_least_squares(const lw_out_of_fold_predictions *predictions,
                                        const residual_statistics *statistics, double shrinkage,
                                        double *weights) {
    const double(*products)[LW_MAX_CANDIDATES] = statistics->products;
    size_t count = predictions->candidate_count;
    double priors[LW_MAX_CANDIDATES] = {0};
    double member_count = 0;
    for (size_t i = 0; i < count; i++)
        member_count += !predictions->is_baseline[i];
    for (size_t i = 0; i < count; i++)
        weights[i] = priors[i] =
            member_count > 0 ? !predictions->is_baseline[i] / member_count : 1 / (double)count;
    for (size_t step = 0; step < DESCENT_SWEEP_COUNT * count * count; step++) {
        size_t i = step % count;
        size_t j = step / count % count;
        double gradient = shrinkage * (weights[i] - priors[i] - weights[j] + priors[j]);
        for (size_t k = 0; k < count; k++)
            gradient += weights[k] * (products[i][k] - products[j][k]);
        double curvature = products[i][i] - 2 * products[i][j] + products[j][j] + 2 * shrinkage;
        double transfer =
            curvature > 0 ? fmax(-weights[j], fmin(weights[i], gradient / curvature)) : 0;
        weights[i] -= transfer;
        weights[j] += transfer;
    }
    prune_weights(predictions, weights);
}

/* Returns the smallest candidate among those that tie for the lowest error. */
static size_t select_best_candidate(const lw_out_of_fold_predictions *predictions,
                                    const residual_statistics *statistics) {
    bool has_labels = predictions->examples->labels;
    double errors[LW_MAX_CANDIDATES] = {0};
    size_t best = 0;
    for (size_t i = 0; i < predictions->candidate_count; i++) {
        errors[i] =
            has_labels ? statistics->misclassification_counts[i] : statistics->products[i][i];
        best = errors[i] < errors[best] ? i : best;
    }
    double max_error = errors[best] * (has_labels ? 1 : tie_error_ratio);
    for (size_t i = 0; i < predictions->candidate_count; i++)
        if (errors[i] <= max_error &&
            predictions->parameter_counts[i] < predictions->parameter_counts[best])
            best = i;
    return best;
}

/* Fits weights without `test_fold` (LW_NONE: on every fold), and applies the fallback weight. */
static void fit_weights(const lw_out_of_fold_predictions *predictions, size_t test_fold,
                        double weights[LW_MAX_CANDIDATES]) {
    residual_statistics statistics = {0};
    compute_residual_statistics(predictions, test_fold, &statistics);
    if (predictions->allows_ensemble) {
        /* The squared error of one confident misclassification is 2. */
        double shrinkage = predictions->examples->labels ? fmax(statistics.group_error_scale, 2)
                                                         : statistics.group_error_scale;
        solve_simplex_least_squares(predictions, &statistics, shrinkage, weights);
    } else {
        size_t best = select_best_candidate(predictions, &statistics);
        for (size_t i = 0; i < predictions->candidate_count; i++)
            weights[i] = i == best;
    }
    for (size_t i = 0; i < predictions->candidate_count; i++)
        weights[i] *= 1 - predictions->fallback_weight;
    weights[predictions->fallback_index] += predictions->fallback_weight;
}

void lw_predict_nested_ensemble(const lw_out_of_fold_predictions *predictions, float *outputs) {
    size_t output_count = predictions->output_count;
    for (size_t fold = 0; fold < predictions->fold_count; fold++) {
        double weights[LW_MAX_CANDIDATES] = {0};
        fit_weights(predictions, fold, weights);
        for (size_t i = 0; i < predictions->validation_indices.count * output_count; i++) {
            if (predictions->fold_indices[i / output_count] != fold)
                continue;
            outputs[i] = 0;
            for (size_t j = 0; j < predictions->candidate_count; j++)
                outputs[i] += weights[j] > 0 ? (float)weights[j] * predictions->outputs[j][i] : 0;
        }
    }
}

/* The loss behind the reported error: zero-one loss for classes, or the squared error. */
static double compute_loss(const lw_out_of_fold_predictions *predictions, const float *outputs,
                           size_t row) {
    const lw_examples *examples = predictions->examples;
    size_t example = predictions->validation_indices.indices[row];
    size_t output_count = predictions->output_count;
    const float *output = outputs + row * output_count;
    if (examples->labels || predictions->has_one_hot_targets)
        return lw_get_expected_output(examples, output_count, example,
                                      lw_find_most_probable_class(output_count, output)) == 0;
    double loss = 0;
    for (size_t i = 0; i < output_count; i++)
        loss += pow(output[i] - lw_get_expected_output(examples, output_count, example, i), 2);
    return loss;
}

static double sum_losses(const lw_out_of_fold_predictions *predictions, const float *outputs) {
    double sum = 0;
    for (size_t row = 0; row < predictions->validation_indices.count; row++)
        sum += compute_loss(predictions, outputs, row);
    return sum;
}

static size_t get_group(const lw_out_of_fold_predictions *predictions, size_t row) {
    const size_t *groups = predictions->examples->groups;
    return groups ? groups[predictions->validation_indices.indices[row]] : row;
}

/* A paired test. The groups are the independent units of the standard error. */
static lw_status test_significantly_worse(const lw_out_of_fold_predictions *predictions,
                                          const float *outputs, const float *reference_outputs,
                                          bool *is_worse, lw_error *error) {
    size_t row_count = predictions->validation_indices.count;
    size_t group_count = 0;
    for (size_t row = 0; row < row_count; row++)
        group_count = lw_max(group_count, get_group(predictions, row) + 1);
    LW_OWNED double *differences = lw_alloc_zeroed(group_count, sizeof *differences);
    if (!differences)
        return lw_fail_out_of_memory(error);
    for (size_t row = 0; row < row_count; row++)
        differences[get_group(predictions, row)] +=
            compute_loss(predictions, outputs, row) -
            compute_loss(predictions, reference_outputs, row);
    double variance = 0;
    for (size_t group = 0; group < group_count; group++)
        variance += differences[group] * differences[group];
    double loss = sum_losses(predictions, outputs);
    double reference_loss = sum_losses(predictions, reference_outputs);
    bool has_classes = predictions->examples->labels || predictions->has_one_hot_targets;
    *is_worse = loss > reference_loss * pow(significant_error_ratio, has_classes ? 1 : 2) &&
                loss - reference_loss > significant_standard_errors * sqrt(variance);
    return LW_OK;
}

lw_status lw_fit_ensemble_weights(lw_out_of_fold_predictions *predictions,
                                  double weights[LW_MAX_CANDIDATES], lw_error *error) {
    LW_OWNED float *outputs = lw_alloc_zeroed(predictions->validation_indices.count,
                                              predictions->output_count * sizeof *outputs);
    if (!outputs)
        return lw_fail_out_of_memory(error);
    double min_loss = INFINITY;
    for (size_t i = 0; i < predictions->candidate_count; i++) {
        double loss = sum_losses(predictions, predictions->outputs[i]);
        predictions->fallback_index = loss < min_loss ? i : predictions->fallback_index;
        min_loss = fmin(min_loss, loss);
    }
    predictions->fallback_weight = 0;
    lw_predict_nested_ensemble(predictions, outputs);
    bool is_worse;
    LW_TRY(test_significantly_worse(
        predictions, outputs, predictions->outputs[predictions->fallback_index], &is_worse, error));
    /* Stop at the candidate's loss: a weight that minimized the loss would bias the metrics. */
    while (is_worse && predictions->fallback_weight < 1) {
        predictions->fallback_weight +=
            predictions->allows_ensemble ? 1.0 / FALLBACK_STEP_COUNT : 1;
        lw_predict_nested_ensemble(predictions, outputs);
        is_worse = sum_losses(predictions, outputs) > min_loss;
    }
    fit_weights(predictions, LW_NONE, weights);
    return LW_OK;
}
