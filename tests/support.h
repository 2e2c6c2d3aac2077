/* Shared helpers of the C tests. */
#pragma once

#include "base/memory.h"
#include "base/random.h"
#include "base/status.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Defines a cmocka test that does not use its state. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Asserts that the absolute difference is at most `tolerance`. NAN fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_value = (double)(actual);                                                    \
        double expected_value = (double)(expected);                                                \
        if (!(fabs(actual_value - expected_value) <= (tolerance)))                                 \
            fail_msg("%s is %.9g; expected %.9g", #actual, actual_value, expected_value);          \
    } while (0)

/* Asserts that `call` returns LW_OK. */
#define assert_ok(call) assert_int_equal(call, LW_OK)

/* Returns `count` uniform values in [-1, 1). The caller frees them. */
static inline float *generate_random_floats(lw_random *random, size_t count) {
    float *values = lw_alloc_aligned(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)lw_random_draw_uniform(random, -1, 1);
    return values;
}

/* Returns `count` samples of an AR(1) process with coefficient 0.7. The caller frees them. */
static inline double *generate_random_samples(lw_random *random, size_t count) {
    double *samples = lw_alloc_zeroed(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = (i ? 0.7 * samples[i - 1] : 0) + lw_random_draw_normal(random, 0, 0.7);
    return samples;
}
