/* A method fits a graph to a training set. Validation and model selection are the caller's. */
#pragma once

#include "base/json.h"
#include "base/random_streams.h"
#include "config/option.h"
#include "features/feature_extractor.h"
#include "features/grey_relational.h"
#include "validation/splitter.h"

/* The data to fit, and what the job provides. It owns nothing. */
typedef struct {
    lw_training_set training_set;
    const lw_splitter *splitter; /* the job's, for a method's own hyperparameter search */
    const lw_feature_extractor *feature_extractor; /* the job's */
    lw_preprocessing_config preprocessing;
    lw_grey_config grey; /* for a method that ranks the columns of a table */
    /* The fraction of the training set that a network holds out for early stopping. With 0
     * (--validation 0), a method also omits auxiliary fits where it can. */
    double early_stopping_fraction;
    /* By example, whether the network of a warm start was trained on it; may be NULL */
    const bool *was_trained_on;
} lw_fit_request;

/* A trained network to continue from. */
typedef struct {
    const lw_graph *graph; /* not owned */
    size_t head_node;      /* the index of its output dense layer */
    bool fits_residual;    /* it was trained on the residuals of ridge regression */
} lw_warm_start;

/* Zero it before a fit, and release it with lw_fit_result_free whether or not the fit succeeds. */
typedef struct {
    lw_graph graph;  /* outputs class probabilities or scaled targets; the caller packs it */
    json_t *details; /* what the method selected or measured, for the training metadata */
    /* Only from fit_out_of_fold: [row of the training set][output_count], undefined in a row that
     * is in no fold */
    float *out_of_fold_outputs;

    /* Only from a neural network; the first two are as in lw_warm_start */
    size_t head_node;
    bool fits_residual;
    double early_stopping_rmse; /* in the unit of the target; NAN for classes or with no such set */
} lw_fit_result;

/* In each function, `config` is the struct that `option_group` describes, and may be NULL if that
 * is. LW_BAD_DATA means that the method is unsuitable for the data, so another may be tried. */
typedef struct {
    const char *name;                    /* the value of --method */
    const lw_option_group *option_group; /* NULL if it has no options */
    bool reads_raw_curves;               /* it ignores request->preprocessing */
    /* The weights of its encoder and decoder nodes explain a prediction, instead of perturbation.
     */
    bool has_attention;
    /* Fits result->graph to request->training_set. */
    lw_status (*fit_graph)(const lw_fit_request *request, const void *config, lw_fit_result *result,
                           lw_error *error);
    /* Optional: continues the training of `warm_start`. A method with this is a neural network. */
    lw_status (*resume_fit)(const lw_fit_request *request, const void *config,
                            const lw_warm_start *warm_start, lw_fit_result *result,
                            lw_error *error);
    /* Optional: a single fit that gives both the graph and result->out_of_fold_outputs. `folds`
     * divides the training set, and has at least one fold. */
    lw_status (*fit_out_of_fold)(const lw_fit_request *request, const void *config,
                                 const lw_folds *folds, lw_fit_result *result, lw_error *error);
} lw_method;

/* Returns whether `method` is a neural network, which is too slow to fit once for every fold. */
static inline bool lw_method_is_network(const lw_method *method) {
    return method->resume_fit != NULL;
}

/* Frees the members of `result`, so that it can be used again. */
void lw_fit_result_free(lw_fit_result *result);

/* For the implementations of methods */

/* Allocates result->out_of_fold_outputs for `set`, zeroed. */
lw_status lw_fit_result_allocate_outputs(lw_fit_result *result, const lw_training_set *set,
                                         lw_error *error);
/* The fraction of the training set in each fold of a method's own hyperparameter search. */
#define LW_INNER_VALIDATION_FRACTION 0.25

/* Splits the training set with the job's splitter, `validation_fraction` of it in each fold. The
 * caller frees `folds`, also after a failure. */
lw_status lw_split_training_set(const lw_fit_request *request, double validation_fraction,
                                lw_folds *folds, lw_error *error);
/* Adds the nodes of the job's feature extractor to the empty `graph`. */
lw_status lw_add_feature_extractor(const lw_fit_request *request, lw_graph *graph, lw_error *error);
/* The same, and writes the features and the scaled targets, one row per training example. The
 * caller frees both matrices. */
lw_status lw_extract_features_and_targets(const lw_fit_request *request, lw_graph *graph,
                                          lw_matrix *features, lw_matrix *targets, lw_error *error);
/* Appends a copy of `addend` to `graph`, and a node that sums the outputs of the two. */
void lw_add_graph_sum(lw_graph *graph, const lw_graph *addend);
/* Appends a dense layer to `graph`, with `weights` [output_count][feature] and `bias`
 * [output_count]. */
lw_status lw_add_linear_head(lw_graph *graph, size_t output_count, const double *weights,
                             const double *bias, lw_error *error);
