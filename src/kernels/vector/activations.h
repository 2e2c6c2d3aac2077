/* Vectorized activation functions. */
#pragma once

#include "kernels/vector/simd.h"

typedef struct {
    vec numerator;
    vec denominator;
} fraction;

/* The rational approximation x P(x^2) / Q(x^2), with minimax relative error on [-9, 9], outside of
 * which a float's tanh is +-1. The approximation error is below 3e-8, so rounding dominates: a few
 * ULPs. */
INLINE fraction compute_tanh_fraction(vec x) {
    x = select_max(broadcast_scalar(-9.0F), select_min(broadcast_scalar(9.0F), x));
    vec z = x * x;
    vec p = z * 1.341982495e-08F + 2.066126468e-05F;
    p = p * z + 3.498996202e-03F;
    p = p * z + 1.338398038e-01F;
    p = p * z + 1.0F;
    vec q = z * 7.804730595e-07F + 3.291038580e-04F;
    q = q * z + 2.589020685e-02F;
    q = q * z + 4.671730186e-01F;
    q = q * z + 1.0F;
    return (fraction){.numerator = x * p, .denominator = q};
}

INLINE vec compute_tanh(vec x) {
    fraction f = compute_tanh_fraction(x);
    return f.numerator / f.denominator;
}

/* Replaces two values with their sigmoids. They share one division, the slowest instruction. */
INLINE void apply_sigmoid_pair(vec *a, vec *b) {
    fraction first = compute_tanh_fraction(*a * 0.5F);
    fraction second = compute_tanh_fraction(*b * 0.5F);
    vec shared_reciprocal = 0.5F / (first.denominator * second.denominator);
    *a = first.numerator * second.denominator * shared_reciprocal + 0.5F;
    *b = second.numerator * first.denominator * shared_reciprocal + 0.5F;
}

/* exp(x) for x <= 0. With x = n ln 2 + r, it is 2^n times a Taylor series in r. Adding 1.5 * 2^23
 * rounds n and leaves it in the low bits. */
INLINE vec compute_exp(vec x) {
    x = select_max(broadcast_scalar(-80.0F), x);
    vec shifted = x * 1.44269504F + 12582912.0F;
    vec n = shifted - 12582912.0F;
    vec r = x - n * 0.693359375F + n * 2.12194440e-4F;
    vec p = r * (1.0F / 720) + 1.0F / 120;
    p = p * r + 1.0F / 24;
    p = p * r + 1.0F / 6;
    p = p * r + 0.5F;
    p = p * r + 1.0F;
    p = p * r + 1.0F;
    vec_bits exponent;
    memcpy(&exponent, &shifted, sizeof exponent);
    return p * cast_from_bits((exponent + 127) << 23);
}
