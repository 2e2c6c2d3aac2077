/* From class probabilities to the score and threshold that decide a pass. */
#pragma once

#include "inference/inference_model.h"

/* Returns the argmax of `class_count` >= 1 probabilities; the first one in a tie. */
size_t lw_find_most_probable_class(size_t class_count, const float *probabilities);
/* Returns the score that is compared with the threshold: 0 unless the conforming class is the most
 * probable, and otherwise its probability p - novelty_weight * (1 - p) * min(novelty_score, 1). The
 * second term orders the parts to which a method gives the same probability, so that a threshold
 * can separate them. */
double lw_compute_pass_score(const lw_inference_model *model, const float *probabilities,
                             double novelty_score);
/* Returns the conformal threshold: a new nonconforming part scores above it with a probability of
 * at most `max_escape_rate`. With too few nonconforming parts for that, it is their highest score.
 */
double lw_compute_pass_threshold(const lw_pass_calibration *calibration, double max_escape_rate);
