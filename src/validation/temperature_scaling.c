#include "validation/temperature_scaling.h"

#include "kernels/kernels.h"

enum { BISECTION_STEP_COUNT = 12 };

/* The derivative of the cross-entropy. As in Platt scaling, the labels are smoothed by one example
 * in total, so that a few examples without an error do not give probabilities of 1. */
static double compute_loss_derivative(double inverse_temperature, const float *logits,
                                      size_t class_count, const size_t *labels,
                                      lw_indices indices) {
    double smoothing = 1 / ((double)indices.count + 2);
    double derivative = 0;
    for (size_t i = 0; i < indices.count; i++, logits += class_count) {
        float probabilities[LW_MAX_CLASSES];
        for (size_t label = 0; label < class_count; label++)
            probabilities[label] = (float)inverse_temperature * logits[label];
        lw_get_kernels(0)->softmax_forward(class_count, probabilities, probabilities);
        for (size_t label = 0; label < class_count; label++) {
            double target = label == labels[indices.indices[i]]
                                ? 1 - smoothing
                                : smoothing / (double)(class_count - 1);
            derivative += (double)logits[label] * ((double)probabilities[label] - target);
        }
    }
    return derivative;
}

double lw_fit_inverse_temperature(const float *logits, size_t class_count, const size_t *labels,
                                  lw_indices indices) {
    double lower = 0.05;
    double upper = 50;
    for (int step = 0; step < BISECTION_STEP_COUNT; step++) {
        double midpoint = sqrt(lower * upper);
        if (compute_loss_derivative(midpoint, logits, class_count, labels, indices) < 0)
            lower = midpoint;
        else
            upper = midpoint;
    }
    return sqrt(lower * upper);
}
