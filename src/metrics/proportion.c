#include "metrics/proportion.h"

#include <math.h>

lw_confidence_interval lw_compute_wilson_interval(lw_proportion proportion) {
    const double z = 1.959964;
    double count = (double)proportion.count;
    double total = (double)proportion.total;
    double center = (count + z * z / 2) / (total + z * z);
    double half_width = z * sqrt(count * (total - count) / total + z * z / 4) / (total + z * z);
    return (lw_confidence_interval){.lower = fmax(0, center - half_width),
                                    .upper = fmin(1, center + half_width)};
}

json_t *lw_serialize_wilson_interval(lw_proportion proportion) {
    lw_confidence_interval interval = lw_compute_wilson_interval(proportion);
    return json_pack("[ff]", interval.lower, interval.upper);
}

json_t *lw_serialize_proportion(lw_proportion proportion) {
    return json_pack("{so so so so}", "count", lw_json_create_size(proportion.count), "of",
                     lw_json_create_size(proportion.total), "share",
                     lw_json_create_number(lw_proportion_get_fraction(proportion)), "range",
                     lw_serialize_wilson_interval(proportion));
}
