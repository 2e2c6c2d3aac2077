/* Examples extracted from a table. They hold all that training and prediction need, so the table
 * can be freed. */
#pragma once

#include "data/grouping.h"
#include "data/schema.h"
#include "signal/curve.h"

#include <stdlib.h>

/* Zero-initialize it. It owns its arrays, which have one entry per example unless stated otherwise.
 */
typedef struct {
    size_t count;
    size_t channel_count;
    lw_curve *curves;
    double *samples; /* the storage of all curves */
    lw_string_set ids;
    char **read_errors; /* why the samples could not be read, or NULL */
    double *times;      /* one per sample of a series with a time column; otherwise NULL */
    double interval;    /* the median sampling interval, in the time column's unit; 0 if unknown */
    /* Set when the targets are read */
    lw_string_set classes; /* the schema's, followed by any others */
    size_t *labels;        /* class indices; LW_NONE if missing */
    double *targets;       /* instead of `labels`: [example][output]; NAN if missing */
    float *scaled_targets; /* for training: `targets` on the scale of a graph's outputs */
    size_t output_count;
    size_t *groups;        /* NULL if there is neither a group column nor a duplicate */
    bool has_split_groups; /* see lw_split_confined_classes */
    /* For windows of series on a common time axis: the times of the last input and the last target
     */
    double (*time_spans)[2];
} lw_examples;

/* A subset of the examples. */
typedef struct {
    size_t *indices;
    size_t count;
} lw_indices;

/* Frees the array of `indices`. */
static inline void lw_indices_free(lw_indices *indices) {
    free(indices->indices);
}

/* Allocates the indices 0 to `count` - 1. The caller frees them. */
lw_status lw_indices_init_range(lw_indices *indices, size_t count, lw_error *error);

/* Tests whether an example has a label, or a numeric target for its first output. */
static inline bool lw_example_has_target(const lw_examples *examples, size_t example) {
    return examples->labels ? examples->labels[example] != LW_NONE
                            : !isnan(examples->targets[example * examples->output_count]);
}

/* Fills the zeroed `examples` with a copy of the columns that the inputs of `schema` name. An
 * invalid example gets a read error instead of failing the call. */
lw_status lw_examples_extract(lw_examples *examples, const lw_grouping *grouping,
                              const lw_schema *schema, lw_error *error);
/* Reads the labels or numeric targets, and the groups; each must be constant within an example.
 * `target` and `group` may be NULL. */
lw_status lw_examples_read_targets(lw_examples *examples, const lw_grouping *grouping,
                                   const lw_schema *schema, const lw_column *target,
                                   const lw_column *group, lw_error *error);
/* Relabels the examples for the one-class model of `schema`: class 0 for `conforming_label`, and
 * class 1 for every other label. NULL selects the model's label or a conventional one. Fails if no
 * example has that label, unless `conforming_label` is the model's own. */
lw_status lw_examples_map_to_one_class(lw_examples *examples, const lw_schema *schema,
                                       const char *conforming_label, lw_error *error);
/* Returns a 64-bit hash of an example's samples. */
uint64_t lw_hash_example(const lw_examples *examples, size_t example);
/* Frees the contents of `examples`, and zeroes it. */
void lw_examples_free(lw_examples *examples);
