/* The options of the retrieve job. */
#pragma once

#include "readers/expert_scores.h"

typedef struct {
    double expert_fraction; /* --delta, from 0 to 1; NAN if it is not specified */
} lw_expert_fraction_config;

/* Describes lw_expert_fraction_config. Both training and a query read it. */
extern const lw_option_group lw_expert_fraction_options;

/* The job config. Strings are borrowed from the options. */
typedef struct {
    lw_expert_score_config expert_scores;
    lw_expert_fraction_config weighting;
    const char *codebook_path; /* may be NULL */
    const char *code_column;
    size_t cluster_count; /* --families; LW_NONE to select it from the data */
    bool merges_duplicates;
} lw_retrieve_config;

/* Describes lw_retrieve_config. */
extern const lw_option_group lw_retrieve_options;
