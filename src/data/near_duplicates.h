/* Near duplicates: table rows whose numeric inputs and numeric target agree within rounding. */
#pragma once

#include "data/examples.h"

/* As lw_group_duplicate_examples, but in a table with a numeric target the near duplicates among
 * the rows `usable`, which are in increasing order, count too, whatever their categorical inputs.
 * Takes O(n log n) expected time for n rows. */
lw_status lw_group_near_duplicates(lw_examples *examples, const lw_schema *schema,
                                   lw_indices usable, size_t *duplicate_count, lw_error *error);
