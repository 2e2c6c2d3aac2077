#include "training/targets/pass_threshold.h"

#include "base/statistics.h"
#include "inference/pass_score.h"

/* The novelty_weight of the pass score: above rounding error, and below a real difference. */
static const double tie_break_weight = 0.01;

typedef struct {
    const lw_inference_model *model;
    const lw_out_of_fold_predictions *predictions;
    const double *scores;   /* by row */
    double reject_fraction; /* of conforming parts, that the minimum threshold may reject */
} threshold_fit;

static bool is_conforming_row(const threshold_fit *fit, size_t row) {
    size_t example = fit->predictions->validation_indices.indices[row];
    return fit->predictions->examples->labels[example] == fit->model->ok_class;
}

/* Writes the scores of the conforming or of the nonconforming parts outside `test_fold` in
 * ascending order, and returns their count. Conforming parts with the score 0 are omitted. */
static size_t collect_scores(const threshold_fit *fit, size_t test_fold, bool is_conforming,
                             double *sorted_scores) {
    size_t score_count = 0;
    for (size_t row = 0; row < fit->predictions->validation_indices.count; row++)
        if (lw_can_calibrate_fold(fit->predictions, row, test_fold) &&
            is_conforming_row(fit, row) == is_conforming &&
            (!is_conforming || fit->scores[row] > 0))
            sorted_scores[score_count++] = fit->scores[row];
    if (score_count)
        lw_compute_quantile(sorted_scores, score_count, 1);
    return score_count;
}

/* A fault that is absent from training often scores higher than the known ones, but lower than
 * nearly all conforming parts. With too few of those for the quantile, it is extrapolated. */
static double compute_min_threshold(const double *conforming_scores, size_t score_count,
                                    double reject_fraction) {
    double rank = reject_fraction * (double)(score_count + 1);
    if (!score_count || rank == 0)
        return 0;
    double uncertainty = 1 - conforming_scores[rank < 1 ? 0 : (size_t)rank - 1] + 1e-3;
    return fmax(0, 1 - 1.1 * uncertainty / pow(fmin(rank, 1), 2));
}

/* `buffer` has one element for each row, and becomes the result's scores. */
static lw_pass_calibration fit_calibration(const threshold_fit *fit, size_t test_fold,
                                           double *buffer) {
    lw_pass_calibration calibration = {.novelty_weight = tie_break_weight, .bad_scores = buffer};
    size_t conforming_count = collect_scores(fit, test_fold, true, buffer);
    calibration.min_threshold =
        compute_min_threshold(buffer, conforming_count, fit->reject_fraction);
    calibration.bad_count = collect_scores(fit, test_fold, false, buffer);
    return calibration;
}

/* No example is compared with a threshold that depends on it. A conforming part has no influence on
 * the model's nonconforming scores, so its threshold uses all of those, as in production. */
static void apply_fold_thresholds(const threshold_fit *fit, double max_escape_rate, double *buffer,
                                  bool *passed) {
    const lw_out_of_fold_predictions *predictions = fit->predictions;
    for (size_t fold = 0; fold < predictions->fold_count; fold++) {
        lw_pass_calibration calibration = fit_calibration(fit, fold, buffer);
        double nonconforming_threshold = lw_compute_pass_threshold(&calibration, max_escape_rate);
        calibration.bad_scores = fit->model->calibration.bad_scores;
        calibration.bad_count = fit->model->calibration.bad_count;
        double conforming_threshold = lw_compute_pass_threshold(&calibration, max_escape_rate);
        for (size_t row = 0; row < predictions->validation_indices.count; row++)
            if (predictions->fold_indices[row] == fold)
                passed[row] =
                    fit->scores[row] >
                    (is_conforming_row(fit, row) ? conforming_threshold : nonconforming_threshold);
    }
}

lw_status lw_fit_pass_threshold(lw_validation_run *run, lw_evaluation_set *set, double *pass_scores,
                                bool *passed, lw_threshold_trade_off *trade_off, lw_error *error) {
    static const double rates[LW_COUNT(trade_off->points)] = {0.001, 0.005, 0.01, 0.02,
                                                              0.05,  0.1,   0.2};
    lw_inference_model *model = &run->model->inference;
    size_t row_count = set->example_indices.count;
    LW_OWNED double *buffer = lw_alloc_zeroed(row_count, sizeof *buffer);
    double *model_scores = lw_alloc_zeroed(row_count, sizeof *model_scores);
    model->calibration =
        (lw_pass_calibration){.novelty_weight = tie_break_weight, .bad_scores = model_scores};
    if (!buffer || !model_scores)
        return lw_fail_out_of_memory(error);
    LW_TRY(lw_validation_run_apply_input_checks(run, set, passed, error));
    for (size_t row = 0; row < row_count; row++) {
        const float *probabilities = set->outputs + row * run->predictions.output_count;
        double novelty_score = run->novelty_scores[set->example_indices.indices[row]];
        pass_scores[row] =
            passed[row] ? lw_compute_pass_score(model, probabilities, novelty_score) : 0;
    }
    set->pass_scores = pass_scores;
    threshold_fit fit = {.model = model,
                         .predictions = &run->predictions,
                         .scores = pass_scores,
                         .reject_fraction = 2 * run->config->novelty_fraction};
    model->calibration = fit_calibration(&fit, LW_NONE, model_scores);
    for (size_t i = 0; i < LW_COUNT(rates); i++) {
        lw_verdict_metrics *point = &trade_off->points[i];
        apply_fold_thresholds(&fit, rates[i], buffer, passed);
        *point = lw_compute_verdict_metrics(*set, model->ok_class);
        point->max_escape_rate = rates[i];
        point->threshold = lw_compute_pass_threshold(&model->calibration, rates[i]);
    }
    double max_escape_rate = lw_get_max_escape(run->model, &run->config->evaluation.decision);
    model->pass_threshold = lw_compute_pass_threshold(&model->calibration, max_escape_rate);
    apply_fold_thresholds(&fit, max_escape_rate, buffer, passed);
    return LW_OK;
}
