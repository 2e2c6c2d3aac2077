/* What a model remembers of its training. It is the member `record` of a model file. */
#pragma once

#include "config/options.h"

#include <jansson.h>

/* The mean curve of each class, or of all examples, which explanations compare an input with. */
typedef struct {
    /* Owned; [output][channel][point], with the points evenly spaced along a curve. NAN for a class
     * with no examples. NULL if the model has no prototypes. */
    double *values;
    size_t point_count;
} lw_class_prototypes;

typedef struct {
    char *method;           /* owned; its name, or "blend"; NULL until the model is fitted */
    lw_options *options;    /* owned; those specified for training: `saved` for lw_resolve_config */
    size_t example_count;   /* in the training set */
    double validation_rmse; /* in the target's units; 0 if there is none */
    lw_class_prototypes prototypes;

    /* For a warm start */
    size_t previous_example_count; /* of the model that this one resumed from; 0 if none */
    size_t head_index;             /* the network's output layer in the graph; 0 if no network */
    bool fits_ridge_residual;      /* the network's output is added to a ridge regression's */
    char *fingerprints;            /* owned; of the examples that a network saw; may be NULL */

    /* For a case base */
    bool is_clustered;      /* its classes are clusters, not labels */
    bool has_expert_scores; /* its expert weights were specified */
    bool has_near_similarity;
    double near_similarity; /* the 0.02 quantile of the best similarity in validation */

    /* Owned. A JSON object of all that is only reported, such as candidates, details, validation
     * and trials. Add to it with lw_json_set, which sets it to NULL if out of memory. */
    json_t *report;
} lw_training_metadata;

/* Gives zeroed `metadata` empty options and a report with this version of linewise. */
lw_status lw_training_metadata_init(lw_training_metadata *metadata, lw_error *error);
/* Frees what `metadata` owns, and zeroes it. */
void lw_training_metadata_free(lw_training_metadata *metadata);
