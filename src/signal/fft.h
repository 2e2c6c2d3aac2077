/* The radix-2 fast Fourier transform, in single precision. A complex array of size n is n real
 * parts followed by n imaginary parts. */
#pragma once

#include <stddef.h>

/* Returns the smallest power of two that is at least `sample_count` and at least 2. */
size_t lw_get_fft_size(size_t sample_count);
/* Writes the twiddle factors exp(-2 pi i k / size) for k < size / 2 to `twiddles`, as a complex
 * array: `size` floats. */
void lw_compute_fft_twiddles(size_t size, float *twiddles);
/* Computes the unnormalized forward transform of `input`. `input` and `scratch` are complex arrays
 * of `size`, a power of two. Both are overwritten; returns the one that holds the result. */
const float *lw_compute_fft(size_t size, const float *twiddles, float *input, float *scratch);
