/* A case base: the user's table of past designs, the weights of its search, and a search index. */
#pragma once

#include "data/schema.h"
#include "data/table.h"

enum { LW_RANK_QUANTILE_COUNT = 33 };

/* What predicts the class of a query. Model files store these values. */
typedef enum {
    LW_CASE_CLASSIFIER_PNN = 0,        /* the probabilistic neural network */
    LW_CASE_CLASSIFIER_SIMILARITY = 1, /* the most similar case */
    LW_CASE_CLASSIFIER_TWO_STAGE = 2,  /* the most similar case of the PNN's probable classes */
    LW_CASE_CLASSIFIER_COUNT
} lw_case_classifier;

/* Both arrays are owned, and have a value for each attribute. */
typedef struct {
    /* The reference PNN has a Gaussian kernel on min-max scaled values. A learned one uses the L1
     * distance between ranks, which is robust to outliers and skew. */
    bool is_learned;
    double *inverse_bandwidths; /* a case has the weight exp(-sum(inverse bandwidth * distance)) */
    double *expert_weights;
    double expert_fraction; /* of the combined weights; the rest is the objective weights */
    lw_case_classifier classifier;
} lw_case_weights;

/* Start it zeroed. It owns all that it points to. */
typedef struct {
    lw_table table; /* its first column is the id, and the schema's target is the class */
    lw_case_weights weights;
    struct json_t *codebook; /* may be NULL: see codebook.h. The search does not read it. */

    /* The index, in which the cases are sorted by class */
    size_t case_count;
    size_t *row_indices;   /* of each case, in the table */
    size_t *class_offsets; /* each class's first case, and then case_count */
    size_t *class_indices; /* of each case */
    float *values;         /* [attribute][case]: from 0 to 1, or a category's index, or NAN */
    float *coordinates[2]; /* the same for the reference and the learned PNN, with NAN imputed */
    float *sorted_values;  /* [attribute][2][case]: within each class, and overall; NAN is last */
    double *quantiles;     /* [attribute][LW_RANK_QUANTILE_COUNT], of the raw values */
} lw_case_base;

/* Rebuilds the index from the table, and updates the classes, categories and ranges of `schema`. */
lw_status lw_case_base_build_index(lw_case_base *cases, lw_schema *schema, lw_error *error);
/* Returns `raw_value` of the attribute `input` on the scale of lw_case_base.values. */
float lw_normalize_case_value(const lw_input *input, double raw_value);
/* Returns `raw_value` of an attribute on the scale of lw_case_base.coordinates[is_learned]. A
 * missing number is replaced by the median. */
float lw_compute_case_coordinate(const lw_case_base *cases, const lw_schema *schema,
                                 size_t attribute, bool is_learned, double raw_value);
/* Allocates both arrays of `weights`, zeroed. Free it even if this fails. */
lw_status lw_case_weights_init(lw_case_weights *weights, size_t attribute_count, lw_error *error);
/* Frees both arrays of `weights`. */
void lw_case_weights_free(lw_case_weights *weights);
/* Frees what `cases` owns, but not the struct. */
void lw_case_base_free(lw_case_base *cases);
