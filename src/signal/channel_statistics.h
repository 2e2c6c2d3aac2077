/* Summary statistics of one channel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A step is the difference between two successive samples. A note names the first statistic of a
 * channel that is out of limits, so the most familiar come first. */
typedef enum {
    LW_STATISTIC_PEAK,
    LW_STATISTIC_MINIMUM,
    LW_STATISTIC_LENGTH,            /* in samples */
    LW_STATISTIC_FLAT_RUN,          /* the longest run of equal samples */
    LW_STATISTIC_INTERIOR_FLAT_RUN, /* the same, at a value other than the first and the last */
    LW_STATISTIC_FINAL,
    LW_STATISTIC_MEAN,
    LW_STATISTIC_SPIKE, /* the largest step that the next step reverses */
    LW_STATISTIC_RISE,  /* the largest step up */
    LW_STATISTIC_FALL,  /* the magnitude of the largest step down */
    LW_STATISTIC_DEVIATION,
    LW_STATISTIC_ROUGHNESS,    /* the mean absolute step */
    LW_STATISTIC_SLOPE,        /* per step, from the mean of the middle third to that of the last */
    LW_STATISTIC_RECENT_SLOPE, /* the mean of the last LW_RECENT_STEP_COUNT steps */
    LW_STATISTIC_COUNT
} lw_statistic;

enum { LW_RECENT_STEP_COUNT = 10 };

typedef struct {
    const char *key;    /* in a model file */
    const char *prefix; /* in a note, before the channel's name */
    bool is_count;      /* its unit is samples */
} lw_statistic_name;

/* Returns the names of `statistic`, an lw_statistic. The result is static. */
const lw_statistic_name *lw_get_statistic_name(size_t statistic);

/* Writes the statistics of `sample_count` >= 1 samples, with missing samples interpolated. */
void lw_compute_statistics(const double *samples, size_t sample_count,
                           double statistics[LW_STATISTIC_COUNT]);
