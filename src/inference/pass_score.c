#include "inference/pass_score.h"

size_t lw_find_most_probable_class(size_t class_count, const float *probabilities) {
    size_t best = 0;
    for (size_t index = 1; index < class_count; index++)
        best = probabilities[index] > probabilities[best] ? index : best;
    return best;
}

double lw_compute_pass_score(const lw_inference_model *model, const float *probabilities,
                             double novelty_score) {
    if (lw_find_most_probable_class(model->schema.classes.count, probabilities) != model->ok_class)
        return 0;
    double probability = (double)probabilities[model->ok_class];
    return probability -
           model->calibration.novelty_weight * (1 - probability) * fmin(novelty_score, 1);
}

double lw_compute_pass_threshold(const lw_pass_calibration *calibration, double max_escape_rate) {
    size_t score_count = calibration->bad_count;
    size_t rank =
        lw_min(score_count, (size_t)ceil((1 - max_escape_rate) * (double)(score_count + 1) - 1e-9));
    double score = rank ? calibration->bad_scores[rank - 1] : 0;
    /* Another CPU's rounding must not pass a part with exactly that score. */
    return fmax(score > 0 ? score + 1e-4 * (1 - score) + 3e-7 : 0, calibration->min_threshold);
}
