/* Maps labels to classes. Labels that differ only in letter case or spaces, or as "1" and "1.0" do,
 * are one class. */
#pragma once

#include "data/table.h"

/* Sets class_indices[i] to the class of string i of `labels`, or to LW_NONE if it is unused or
 * marks a missing value. Adds new classes to `classes` in natural order, in their most frequent
 * spelling. */
lw_status lw_assign_classes(const lw_table *table, const lw_column *labels, lw_string_set *classes,
                            size_t *class_indices, lw_error *error);
/* Returns the index of the class `name`, or LW_NONE. */
size_t lw_find_class(const lw_string_set *classes, const char *name);
/* Returns the index of the class of conforming parts, or LW_NONE: the class `name` or, if that is
 * NULL, one with a conventional name such as "OK" or "pass". */
size_t lw_find_conforming_class(const lw_string_set *classes, const char *name);
