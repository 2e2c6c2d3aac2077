#include "data/acceptance_limits.h"

#include "base/memory.h"

#include <math.h>

lw_acceptance_limit *lw_acceptance_limits_create(void) {
    lw_acceptance_limit *limits = lw_alloc_zeroed(LW_STATISTIC_COUNT, sizeof *limits);
    for (size_t statistic = 0; limits && statistic < LW_STATISTIC_COUNT; statistic++)
        limits[statistic] = (lw_acceptance_limit){.lower = -INFINITY, .upper = INFINITY};
    return limits;
}
