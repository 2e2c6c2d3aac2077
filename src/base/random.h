/* Seeded pseudorandom numbers (SplitMix64). The sequence is the same on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} lw_random;

/* Returns a generator. The streams of one seed are independent, so each parallel task has its own
 * `stream_id`. */
lw_random lw_random_create_stream(uint64_t seed, uint64_t stream_id);
/* Returns 64 uniformly distributed bits. */
uint64_t lw_random_draw_bits(lw_random *random);
/* Returns an integer in [0, bound). `bound` must be positive. */
size_t lw_random_draw_index(lw_random *random, size_t bound);
/* Returns a uniformly distributed value in [min_value, max_value). */
double lw_random_draw_uniform(lw_random *random, double min_value, double max_value);
/* Returns a normally distributed value. */
double lw_random_draw_normal(lw_random *random, double mean, double standard_deviation);
/* Permutes `indices` in place (Fisher-Yates). */
void lw_shuffle_indices(lw_random *random, size_t *indices, size_t index_count);
