/* Categorical columns. Values that differ only in letter case or spaces, or as "07" and "7.0" do,
 * are one category. */
#pragma once

#include "data/table.h"

/* Writes to `codes`, for each row, the index of its value in `categories`, or NAN if it is missing.
 * An unknown value is added to `categories` if `adds_categories` is set, and otherwise gives -1. */
lw_status lw_encode_categories(const lw_table *table, const lw_column *column,
                               lw_string_set *categories, bool adds_categories, double *codes,
                               lw_error *error);
