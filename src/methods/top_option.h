/* --top, which the networks of the job match share with the command retrieve. */
#pragma once

#include "config/option.h"

/* Its config is one lw_integer_list, which is empty if the option is not specified. */
extern const lw_option_group lw_top_options;
