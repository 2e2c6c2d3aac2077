/* Time series: validation of their time axis, and the sliding windows on which a forecast trains.
 */
#pragma once

#include "base/context.h"
#include "data/examples.h"

/* Removes the rows without a time from `grouping` and, if fewer than 60% of the rows have a target,
 * those without one. `target` and `time` may be NULL. */
void lw_series_drop_rows(lw_grouping *grouping, const lw_column *target, const lw_column *time,
                         const lw_context *context);
/* Logs duplicate times and gaps in a sorted `grouping`. Of the rows with one time, keeps the last
 * that has a target. `target` may be NULL. */
lw_status lw_series_check_times(lw_grouping *grouping, const lw_column *target,
                                const lw_context *context, lw_error *error);

/* Returns a view of the last schema->window steps of `curve`, or of all if it is shorter. */
static inline lw_curve lw_get_last_window(const lw_schema *schema, lw_curve curve) {
    size_t step_count = curve.step_count < schema->window ? curve.step_count : schema->window;
    return (lw_curve){.samples = curve.samples + curve.step_count - step_count,
                      .step_count = step_count,
                      .channel_stride = curve.channel_stride};
}

/* Replaces whole series by windows, whose targets are the schema->horizon values that follow them.
 * A window has no sample after its end, so interpolation within it cannot leak the future.
 *
 * With `is_training`, every target is known, and long series are subsampled. */
lw_status lw_extract_windows(lw_examples *examples, const lw_schema *schema, bool is_training,
                             lw_error *error);
