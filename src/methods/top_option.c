#include "methods/top_option.h"

static const lw_option_spec specs[] = {
    {.info = {"top", "N",
              "match networks: numbers of top-ranked columns to try (default 3,4,5,6 and all); "
              "retrieve: number of cases to show (default 5)",
              LW_FOR_TRAIN | LW_FOR_RETRIEVE},
     .type = LW_OPTION_INTEGER_LIST,
     .min_value = 1,
     .max_value = 100000}};

const lw_option_group lw_top_options = {.config_size = sizeof(lw_integer_list), LW_SPECS(specs)};
