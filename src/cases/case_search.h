/* Searching a case base in two stages: a probabilistic neural network (PNN) predicts the class, and
 * a weighted similarity ranks the cases. After its initialization, a search allocates nothing. */
#pragma once

#include "cases/case_base.h"
#include "signal/curve.h"

typedef struct {
    const lw_case_base *case_base;
    const lw_schema *schema;
    const lw_case_weights *case_weights; /* the case base's, unless the caller replaces them */
    double *query; /* the caller fills it: each attribute's raw value, or NAN if unspecified */

    /* For leave-one-out validation */
    size_t excluded_case; /* LW_NONE for none */
    const size_t *groups; /* each case's group, to exclude that case's whole group; may be NULL */

    float *probabilities; /* of each class */
    size_t predicted_class;
    bool *is_class_searched;   /* for each class */
    double *objective_weights; /* for each attribute, as are the next two */
    double *expert_weights;
    double *weights;        /* the combination of those two */
    float *dissimilarities; /* for each case: 1 - its similarity, or infinity if it is excluded */

    float *scratch;
    char *memory; /* owned, unless the caller provided it; all the buffers above are in it */
} lw_case_search;

/* Initializes `search` and allocates its buffers. It borrows `cases` and `schema`. */
lw_status lw_case_search_init(lw_case_search *search, const lw_case_base *cases,
                              const lw_schema *schema, lw_error *error);
/* The same with the buffers in the caller's `memory`. Returns their size in bytes; with a NULL
 * `memory` it only measures them. */
size_t lw_case_search_init_in_memory(lw_case_search *search, const lw_case_base *cases,
                                     const lw_schema *schema, char *memory);
/* Frees the buffers that lw_case_search_init allocated. `search` may be zeroed. */
void lw_case_search_free(lw_case_search *search);

/* Stage one: sets the class probabilities and the predicted class of the query. */
void lw_case_search_classify(lw_case_search *search);
/* Stage two: sets the weights, the dissimilarities and the searched classes. The objective weights
 * are computed within the predicted class, and the other probable classes are searched too. With
 * `ignores_classes`, stage one is not used. */
void lw_case_search_score_cases(lw_case_search *search, bool ignores_classes);
/* Returns the searched case that follows `previous_case` in order of decreasing similarity, or the
 * first if that is LW_NONE. Returns LW_NONE past the last. */
size_t lw_case_search_find_next(const lw_case_search *search, size_t previous_case);
/* Returns the similarity, from 0 to 1, of the query and one case in one attribute. */
double lw_case_search_compute_similarity(const lw_case_search *search, size_t attribute,
                                         size_t case_index);
/* Writes each class's probability for the one-row curve `query`, by the weights' classifier. */
void lw_case_search_predict(lw_case_search *search, const lw_curve *query, float *probabilities);
