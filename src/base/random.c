#include "base/random.h"

#include <math.h>

uint64_t lw_random_draw_bits(lw_random *random) {
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

lw_random lw_random_create_stream(uint64_t seed, uint64_t stream_id) {
    lw_random random = {.state = seed};
    random.state = lw_random_draw_bits(&random) + stream_id;
    random.state = lw_random_draw_bits(&random);
    return random;
}

size_t lw_random_draw_index(lw_random *random, size_t bound) {
    return (size_t)(lw_random_draw_bits(random) % bound);
}

double lw_random_draw_uniform(lw_random *random, double min_value, double max_value) {
    return min_value +
           (max_value - min_value) * (double)(lw_random_draw_bits(random) >> 11) * 0x1p-53;
}

/* The Box-Muller transform. */
double lw_random_draw_normal(lw_random *random, double mean, double standard_deviation) {
    double radius = sqrt(-2 * log(1 - lw_random_draw_uniform(random, 0, 1)));
    return mean + standard_deviation * radius * cos(lw_random_draw_uniform(random, 0, 2 * M_PI));
}

void lw_shuffle_indices(lw_random *random, size_t *indices, size_t index_count) {
    for (size_t remaining_count = index_count; remaining_count > 1; remaining_count--) {
        size_t position = lw_random_draw_index(random, remaining_count);
        size_t index = indices[position];
        indices[position] = indices[remaining_count - 1];
        indices[remaining_count - 1] = index;
    }
}
