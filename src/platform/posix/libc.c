#include "platform/libc.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int lw_format_in_c_locale(char *buffer, size_t buffer_size, const char *format, va_list arguments) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous_locale = uselocale(c_locale);
    int length = vsnprintf(buffer, buffer_size, format, arguments);
    uselocale(previous_locale);
    if (c_locale)
        freelocale(c_locale);
    return length;
}

const char *lw_describe_errno(int error_number, char *buffer, size_t buffer_size) {
    return strerror_r(error_number, buffer, buffer_size);
}

void lw_sort_items(void *items, size_t item_count, size_t item_size,
                   int (*compare)(const void *first, const void *second, void *user_data),
                   void *user_data) {
    qsort_r(items, item_count, item_size, compare, user_data);
}
