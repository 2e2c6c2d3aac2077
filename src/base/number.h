/* Exact, locale-independent conversion between doubles and text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LW_NUMBER_BUFFER_SIZE = 32 };

/* Parses all `length` bytes of `text` as one number, including "nan" and "inf". Returns false if
 * they are not one. */
bool lw_number_parse(const char *text, size_t length, char decimal_separator, double *value);
/* Writes the shortest NUL-terminated text that round-trips to `value`, and returns its length. */
size_t lw_number_format(double value, char text[LW_NUMBER_BUFFER_SIZE]);

#ifdef __cplusplus
}
#endif
