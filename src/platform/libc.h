/* C library functions whose name or signature differs between systems. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* vsnprintf in the C locale, whatever the locale of the calling thread. */
int lw_format_in_c_locale(char *buffer, size_t buffer_size, const char *format, va_list arguments);
/* Returns the description of the errno value `error_number`, in `buffer` or in static memory. */
const char *lw_describe_errno(int error_number, char *buffer, size_t buffer_size);
/* qsort that passes `user_data` to `compare`. `item_size` is in bytes. */
void lw_sort_items(void *items, size_t item_count, size_t item_size,
                   int (*compare)(const void *first, const void *second, void *user_data),
                   void *user_data);
