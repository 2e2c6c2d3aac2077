/* Duplicate detection for the readings of a forecast. */
#pragma once

#include "data/grouping.h"
#include "data/schema.h"

/* Whether each row of the series `series_index` has a time or a sequence number. */
bool lw_are_readings_identified(const lw_grouping *grouping, size_t series_index);
/* Adds a key to `keys` for each distinct reading of the target in the rows of one machine's `table`
 * from `first_row` on. Returns false if out of memory. */
bool lw_add_reading_keys(const lw_table *table, size_t first_row, const lw_schema *schema,
                         lw_string_set *keys);
/* If `table` has sequence numbers, drops each row whose machine, sequence number and target are
 * those of an earlier row. Rows are never reordered, so the counter may wrap or restart. */
lw_status lw_drop_duplicate_readings(lw_table *table, const lw_schema *roles, lw_error *error);
