/* The acceptance limits that training sets on the statistics of a channel. */
#pragma once

#include "signal/channel_statistics.h"

/* A statistic is accepted from `lower` to `upper`, either of which may be infinite. The reference
 * examples of training ranged from `min` to `max`. All are in the statistic's units. */
typedef struct {
    double lower;
    double min;
    double max;
    double upper;
} lw_acceptance_limit;

/* Returns LW_STATISTIC_COUNT limits that accept every value, for the caller to free; NULL if out of
 * memory. */
lw_acceptance_limit *lw_acceptance_limits_create(void);
