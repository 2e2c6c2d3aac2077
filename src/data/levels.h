/* A column reduced to one value per example, and the distinct values (levels) that it takes. */
#pragma once

#include "data/grouping.h"

/* How the cells of one example are reduced to one value. Missing cells are skipped. */
typedef enum {
    LW_REDUCE_CONSTANT, /* the only value; a column that changes within an example has no levels */
    LW_REDUCE_FIRST,
    LW_REDUCE_SECOND,
    LW_REDUCE_SECOND_LAST,
    LW_REDUCE_LAST,
    LW_REDUCE_MAX,
    LW_REDUCE_RUN_SUM /* the sum of the values of all runs of equal cells */
} lw_reduction;

typedef struct {
    double value; /* a cell: a number, or a string of the column */
    size_t example_count;
} lw_level;

/* Zero-initialize it. It owns its arrays. */
typedef struct {
    lw_level *levels;      /* in order of first appearance */
    size_t level_count;    /* 0 if the column has no levels, or more than `max_level_count` */
    size_t *level_indices; /* for each example; LW_NONE if all its cells are missing */
    size_t example_count;  /* of the examples that have a level */
    bool has_fractions;    /* some level is a number that is not an integer */
} lw_levels;

/* Replaces `levels` by those of `column`. The strings of a string-typed column are compared as
 * class labels are. */
lw_status lw_levels_find(lw_levels *levels, const lw_grouping *grouping, const lw_column *column,
                         lw_reduction reduction, size_t max_level_count, lw_error *error);
/* Writes the level that lw_find_conforming_class selects for `name`, which may be NULL, or LW_NONE.
 */
lw_status lw_levels_find_conforming(const lw_levels *levels, const lw_column *column,
                                    const char *name, size_t *level_index, lw_error *error);
/* Returns the example count of the most frequent level. */
size_t lw_levels_get_max_size(const lw_levels *levels);
/* Frees the arrays of `levels`, and zeroes it. */
void lw_levels_free(lw_levels *levels);
