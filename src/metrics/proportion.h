/* Binomial proportions and their confidence intervals. */
#pragma once

#include "base/json.h"

/* `count` events in `total` trials. */
typedef struct {
    size_t count;
    size_t total;
} lw_proportion;

typedef struct {
    double lower;
    double upper;
} lw_confidence_interval;

/* Returns count / total; NAN if the total is 0. */
static inline double lw_proportion_get_fraction(lw_proportion proportion) {
    return (double)proportion.count / (double)proportion.total;
}

/* Returns the 95% Wilson score interval, which is [0, 1] if the total is 0. */
lw_confidence_interval lw_compute_wilson_interval(lw_proportion proportion);
/* Returns a new array [lower, upper] of that interval; NULL if out of memory. */
json_t *lw_serialize_wilson_interval(lw_proportion proportion);
/* Returns a new object with the counts, the fraction and the interval; NULL if out of memory. */
json_t *lw_serialize_proportion(lw_proportion proportion);
