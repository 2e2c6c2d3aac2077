#include "base/status.h"

#include "platform/libc.h"

#include <errno.h>

void lw_error_set_message_va_list(lw_error *error, const char *format, va_list arguments) {
    if (!error)
        return;
    lw_error new_error;
    lw_format_va_list(new_error.message, sizeof new_error.message, format, arguments);
    lw_sanitize_control_characters(new_error.message);
    *error = new_error;
}

void lw_error_set_message(lw_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lw_error_set_message_va_list(error, format, arguments);
    va_end(arguments);
}

void lw_error_set_from_errno(lw_error *error, const char *action, const char *path) {
    char description[128];
    lw_error_set_message(error, "cannot %s %s: %s", action, path,
                         lw_describe_errno(errno, description, sizeof description));
}
