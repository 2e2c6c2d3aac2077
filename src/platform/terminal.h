/* The terminal to which standard error is connected. */
#pragma once

#include <stdbool.h>

/* Tests whether standard error is a terminal. */
bool lw_is_stderr_terminal(void);
/* Returns the terminal's width in columns, or 0 if it is unknown. */
int lw_get_terminal_width(void);
