/* Grey relational analysis (Deng, 1989): how closely each column of a table follows the target. */
#pragma once

#include "base/context.h"
#include "config/option.h"
#include "data/examples.h"

typedef struct {
    double rho; /* the distinguishing coefficient, in (0, 1] */
} lw_grey_config;

/* --rho, for an lw_grey_config. */
extern const lw_option_group lw_grey_options;

/* The normalizations under which a column is graded. */
enum {
    LW_GREY_SCALING_INITIAL, /* divided by the first value */
    LW_GREY_SCALING_MEAN,    /* divided by the mean */
    LW_GREY_SCALING_RANGE,   /* mapped to [0, 1] */
    LW_GREY_SCALING_COUNT
};

/* The name of each scaling in reports. */
extern const char *const lw_grey_scaling_names[LW_GREY_SCALING_COUNT];

/* A column and its grades. Each array is indexed by scaling. */
typedef struct {
    const double *values; /* the input, not owned; NULL for a categorical column */

    bool is_constant;
    double grades[LW_GREY_SCALING_COUNT];        /* NAN where the scaling is undefined */
    size_t ranks[LW_GREY_SCALING_COUNT];         /* from 1; 0 where there is no grade */
    size_t rank_sum;                             /* over the scalings that are used */
    size_t rank;                                 /* by rank_sum; ties share a rank */
    double scale_factors[LW_GREY_SCALING_COUNT]; /* NAN where it is undefined for this column */

    /* Private */
    double offsets[LW_GREY_SCALING_COUNT];
    double min_distances[LW_GREY_SCALING_COUNT];
    double max_distances[LW_GREY_SCALING_COUNT];
} lw_grey_column;

/* Grades the first `column_count` of `columns` against the target, columns[column_count]; each has
 * `row_count` values. `is_scaling_used` receives whether a scaling is part of the rank sums: only
 * if it is defined for the target and for every non-constant numeric column. Columns with no grades
 * rank last. Missing values are skipped. */
void lw_compute_grey_grades(lw_grey_column *columns, size_t column_count, size_t row_count,
                            const lw_grey_config *config, const lw_context *context,
                            bool is_scaling_used[LW_GREY_SCALING_COUNT]);
/* Grades the inputs of a table's examples at `rows`. The caller frees the returned array, whose
 * `values` must not be read. Returns NULL if out of memory. */
lw_grey_column *lw_compute_example_grey_grades(const lw_schema *schema, const lw_examples *examples,
                                               lw_indices rows, const lw_grey_config *config,
                                               const lw_context *context);
