/* Detects whether numbers have a decimal point or a decimal comma. "1,234" alone is ambiguous. */
#pragma once

#include "readers/delimited/layout.h"
#include "readers/read_config.h"

/* Allocates and fills layout->decimal_marks; the other members must be set. `specified_mark` is the
 * value of --decimal. Fails if a column remains ambiguous. */
lw_status lw_detect_decimal_marks(lw_layout *layout, lw_decimal_mark specified_mark,
                                  lw_error *error);
