/* Expert scores for the attributes of a case base. */
#pragma once

#include "data/schema.h"
#include "readers/read_config.h"

typedef struct {
    const char *path; /* --weights, borrowed; NULL if it is not specified */
} lw_expert_score_config;

/* Describes lw_expert_score_config. */
extern const lw_option_group lw_expert_score_options;

/* Reads a table with one row per attribute and one column per expert, or its transpose. Writes one
 * weight per input of `schema`: the mean of the experts' scores, each normalized to sum to 1. An
 * attribute that is not listed gets 0. */
lw_status lw_read_expert_scores(const char *path, const lw_schema *schema,
                                const lw_read_config *config, const lw_context *context,
                                double *weights, lw_error *error);
