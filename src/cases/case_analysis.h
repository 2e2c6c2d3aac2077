/* Statistics for reviewing a case base: attribute effect sizes and duplicate cases. */
#pragma once

#include "cases/case_base.h"

/* Returns the bias-corrected association of an attribute with the design, from 0 to 1: omega for a
 * number, and Cramer's V for a category. `design_indices` has each case's design, below
 * `design_count`. Returns NAN if out of memory. */
double lw_compute_attribute_effect_size(const lw_case_base *cases, const lw_schema *schema,
                                        size_t attribute, const size_t *design_indices,
                                        size_t design_count);
/* Writes to `original_indices`, for each case, the case of its class that it duplicates and that is
 * no duplicate itself, or LW_NONE. Duplicates have equal categories, and numbers that differ by at
 * most 2% of the attribute's interquartile range. */
lw_status lw_find_duplicate_cases(const lw_case_base *cases, const lw_schema *schema,
                                  size_t *original_indices, lw_error *error);
/* Returns whether two cases are equal in every column but the id and the attributes. */
bool lw_is_same_design(const lw_case_base *cases, const lw_schema *schema, size_t first_case,
                       size_t second_case);
