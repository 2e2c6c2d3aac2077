#include "base/format.h"

#include "platform/libc.h"

#include <string.h>

/* Removes a trailing multi-byte UTF-8 sequence from `length` bytes, since it may be incomplete. */
static void trim_last_sequence(char *string, size_t length) {
    size_t end = length;
    while (end && ((unsigned char)string[end - 1] & 0xc0) == 0x80)
        end--;
    string[end && (unsigned char)string[end - 1] >= 0xc0 ? end - 1 : end] = '\0';
}

size_t lw_format_va_list(char *buffer, size_t buffer_size, const char *format, va_list arguments) {
    int result = lw_format_in_c_locale(buffer, buffer_size, format, arguments);
    size_t length = result < 0 ? 0 : (size_t)result;
    if (buffer_size && length >= buffer_size)
        trim_last_sequence(buffer, buffer_size - 1);
    return length;
}

size_t lw_format_string(char *buffer, size_t buffer_size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = lw_format_va_list(buffer, buffer_size, format, arguments);
    va_end(arguments);
    return length;
}

void lw_sanitize_control_characters(char *string) {
    for (unsigned char *cursor = (unsigned char *)string; *cursor; cursor++) {
        if (cursor[0] == 0xc2 && cursor[1] >= 0x80 && cursor[1] < 0xa0)
            memset(cursor, '?', 2);
        else if (*cursor < ' ' || *cursor == 0x7f)
            *cursor = '?';
    }
}

const char *lw_get_plural_suffix(size_t count) {
    return count == 1 ? "" : "s";
}
