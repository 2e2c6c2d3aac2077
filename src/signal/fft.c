#include "signal/fft.h"

#include <math.h>

static const double pi = 3.14159265358979323846;

size_t lw_get_fft_size(size_t sample_count) {
    size_t size = 2;
    while (size < sample_count)
        size *= 2;
    return size;
}

void lw_compute_fft_twiddles(size_t size, float *twiddles) {
    for (size_t k = 0; k < size / 2; k++) {
        twiddles[k] = (float)cos(2 * pi * (double)k / (double)size);
        twiddles[k + size / 2] = (float)-sin(2 * pi * (double)k / (double)size);
    }
}

/* The Stockham algorithm, which needs no bit-reversal permutation. */
const float *lw_compute_fft(size_t size, const float *twiddles, float *input, float *scratch) {
    for (size_t stride = 1; stride < size; stride *= 2) {
        for (size_t p = 0; p < size / 2; p += stride) {
            const float *restrict in = input + p;
            float *restrict out = scratch + 2 * p;
            for (size_t q = 0; q < stride; q++) {
                float real = in[q] - in[q + size / 2];
                float imaginary = in[q + size] - in[q + size + size / 2];
                out[q] = in[q] + in[q + size / 2];
                out[q + size] = in[q + size] + in[q + size + size / 2];
                out[q + stride] = real * twiddles[p] - imaginary * twiddles[p + size / 2];
                out[q + stride + size] = real * twiddles[p + size / 2] + imaginary * twiddles[p];
            }
        }
        float *previous = input;
        input = scratch;
        scratch = previous;
    }
    return input;
}
