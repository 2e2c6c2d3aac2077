/* The markers of a missing value. Letter case and surrounding spaces are ignored. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Tests whether the `length` bytes of `text` mark a missing number or time. */
bool lw_is_missing_number(const char *text, size_t length);
/* Tests the same for a label, category or group, where "none", "-" and "missing" are valid names.
 */
bool lw_is_missing_label(const char *text, size_t length);
