/* Selects and fits the search method of a case base by leave-one-out validation. Each query case is
 * predicted from all the other cases, with bandwidths and weights fitted without its fold. */
#pragma once

#include "training/job.h"

/* The probabilistic neural network (PNN) has one bandwidth, or a learned one for each attribute. */
enum { LW_PNN_VARIANT_COUNT = 2 };

/* The search methods, at the index is_learned * LW_CASE_CLASSIFIER_COUNT + lw_case_classifier. They
 * have only names, since a case base has no graph. */
extern const lw_method lw_case_search_methods[LW_PNN_VARIANT_COUNT * LW_CASE_CLASSIFIER_COUNT];

/* Sets the weights of the indexed case base of `model` with the best of `candidates`, and adds the
 * validation results to its metadata. `expert_weights` (by attribute) and `groups` (by case) may be
 * NULL. If the classes are clusters, learned bandwidths are used only on request. */
lw_status lw_fit_case_search(const lw_train_config *config, const lw_candidate_list *candidates,
                             const double *expert_weights, const size_t *groups, lw_model *model,
                             lw_error *error);
