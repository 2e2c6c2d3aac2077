#include "jobs/case_base/retrieve_config.h"

#include "numerics/kmeans.h"

static const lw_option_spec expert_fraction_specs[] = {
    {.info = {"delta", "FRACTION",
              "retrieve: the fraction of each weight that comes from the expert weights, the rest "
              "being objective (default 0.5)",
              LW_FOR_TRAIN | LW_FOR_RETRIEVE},
     .type = LW_OPTION_NUMBER,
     .max_value = 1,
     .jobs = "retrieve",
     .field_offset = offsetof(lw_expert_fraction_config, expert_fraction)}};

const lw_option_group lw_expert_fraction_options = {
    .config_size = sizeof(lw_expert_fraction_config), LW_SPECS(expert_fraction_specs)};

static const lw_option_spec specs[] = {
    {.info = {"codebook", "FILE",
              "retrieve: a table with the columns choice, code and meaning, which decodes each "
              "design's code",
              LW_FOR_TRAIN},
     .jobs = "retrieve",
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_retrieve_config, codebook_path)},
    {.info = {"code", "COL", "retrieve: the column of the design codes (default: code)",
              LW_FOR_TRAIN},
     .jobs = "retrieve",
     .default_value = "code",
     .field_offset = offsetof(lw_retrieve_config, code_column)},
    {.info = {"families", "N",
              "retrieve: without --target, the number of clusters (default: 2 to 8, selected from "
              "the data)",
              LW_FOR_TRAIN},
     .type = LW_OPTION_INTEGER,
     .min_value = 1,
     .max_value = LW_MAX_CLUSTERS,
     .jobs = "retrieve",
     .field_offset = offsetof(lw_retrieve_config, cluster_count)},
    {.info = {"merge", NULL, "retrieve: remove near-duplicate cases that have the same design",
              LW_FOR_TRAIN},
     .type = LW_OPTION_FLAG,
     .jobs = "retrieve",
     .field_offset = offsetof(lw_retrieve_config, merges_duplicates)}};

static const lw_option_subgroup subgroups[] = {
    {&lw_expert_score_options, offsetof(lw_retrieve_config, expert_scores)},
    {&lw_expert_fraction_options, offsetof(lw_retrieve_config, weighting)}};

const lw_option_group lw_retrieve_options = {
    .config_size = sizeof(lw_retrieve_config), LW_SPECS(specs), LW_SUBGROUPS(subgroups)};
