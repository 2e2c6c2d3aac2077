/* The text of a prediction's `note`. */
#pragma once

#include "data/schema.h"
#include "inference/diagnostics.h"

typedef struct {
    char text[400];
} lw_note;

/* Writes to `note` the findings in `diagnostics` that fit, separated by "; ", and returns its text,
 * which is empty if there are none. `schema` is the one they were found with. Allocates nothing. */
const char *lw_format_note(const lw_schema *schema, const lw_diagnostics *diagnostics,
                           lw_note *note);
