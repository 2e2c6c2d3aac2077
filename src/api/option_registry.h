/* Options of a library that is linked on top of liblinewise, such as the station. */
#pragma once

#include "config/option.h"

/* Returns the group at `index`, or NULL past the last. */
typedef const lw_option_group *(*lw_option_group_getter)(size_t index);

/* Makes lw_option_at and lw_options_set include the groups of `get_group`, ahead of the library's
 * own. Call it at most once, before any other thread uses options. */
void lw_register_option_groups(lw_option_group_getter get_group);
