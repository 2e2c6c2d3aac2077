/* Locale-independent formatting into fixed-size buffers. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Checks the arguments of a printf-style function. Both indices start at 1. */
#define LW_PRINTF(format_index, first_argument_index)                                              \
    __attribute__((format(printf, format_index, first_argument_index)))

/* vsnprintf in the C locale, which truncates only at a UTF-8 character boundary. Returns the
 * untruncated length in bytes. `buffer` may be NULL if `buffer_size` is 0. */
size_t lw_format_va_list(char *buffer, size_t buffer_size, const char *format, va_list arguments);
/* The variadic form of lw_format_va_list. */
size_t lw_format_string(char *buffer, size_t buffer_size, const char *format, ...) LW_PRINTF(3, 4);

/* Replaces each byte of a C0 or C1 control character in `string` by '?', so that user data cannot
 * inject terminal escape sequences. */
void lw_sanitize_control_characters(char *string);

/* Returns the static string "s", or "" if `count` is 1. */
const char *lw_get_plural_suffix(size_t count);
