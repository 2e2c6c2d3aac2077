/* The options that assign roles to the columns of a table. */
#pragma once

#include "config/option.h"

/* Each member is a borrowed option value, or NULL if the option is not specified. */
typedef struct {
    const char *target;
    const char *id;
    const char *group;      /* "none" disables the default group */
    const char *time;       /* "none" keeps the row order of the file */
    const char *inputs;     /* comma-separated column names */
    const char *categories; /* comma-separated column names */
} lw_role_config;

/* Describes lw_role_config. */
extern const lw_option_group lw_role_options;
