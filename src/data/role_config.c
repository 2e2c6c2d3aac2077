#include "data/role_config.h"

#include "config/options.h"

static const lw_option_spec specs[] = {
    {.info = {"target", "COL",
              "the column to predict; for classify, none if all parts are conforming",
              LW_FOR_INSPECT | LW_FOR_RANK | LW_FOR_TRAIN | LW_FOR_EVALUATE | LW_FOR_SERVE},
     .field_offset = offsetof(lw_role_config, target)},
    {.info = {"id", "COL",
              "rows with the same value in this column form one curve or series; in a table it "
              "identifies the row",
              LW_FOR_READING},
     .field_offset = offsetof(lw_role_config, id)},
    {.info = {"group", "COL",
              "examples with the same value in this column stay in the same fold, or none "
              "(default: a column that identifies the workpiece or batch)",
              LW_FOR_INSPECT | LW_FOR_RANK | LW_FOR_TRAIN},
     .field_offset = offsetof(lw_role_config, group)},
    {.info = {"time", "COL",
              "sort the rows by this column, or none (default: a series by its timestamps, a "
              "curve in file order)",
              LW_FOR_READING},
     .field_offset = offsetof(lw_role_config, time)},
    {.info = {"inputs", "A,B", "the input columns (default: every signal with no other role)",
              LW_FOR_INSPECT | LW_FOR_RANK | LW_FOR_TRAIN},
     .field_offset = offsetof(lw_role_config, inputs)},
    {.info = {"generated-inputs", NULL,
              "a program generated --inputs, so check them for target leakage", 0},
     .type = LW_OPTION_FLAG,
     .flags = LW_OPTION_NOT_SAVED,
     .field_offset = offsetof(lw_role_config, has_generated_inputs)},
    {.info = {"categories", "A,B",
              "numeric columns of a table to treat as categorical, such as a supplier number",
              LW_FOR_RANK | LW_FOR_TRAIN},
     .jobs = "match|retrieve",
     .field_offset = offsetof(lw_role_config, categories)}};

const lw_option_group lw_role_options = {.config_size = sizeof(lw_role_config), LW_SPECS(specs)};
