/* Error propagation: a function returns an lw_status and describes a failure in an lw_error. */
#pragma once

#include "base/format.h"
#include "linewise.h"

/* The number of elements in `array`. */
#define LW_COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

/* Returns the status of `call` from the enclosing function, unless it is LW_OK. */
#define LW_TRY(call)                                                                               \
    do {                                                                                           \
        lw_status lw_call_status = (call);                                                         \
        if (lw_call_status != LW_OK)                                                               \
            return lw_call_status;                                                                 \
    } while (0)

/* Sets the message of `error` and evaluates to `status`. It is a macro so that static analyzers
 * see the value. */
#define lw_fail(error, status, ...) (lw_error_set_message(error, __VA_ARGS__), (status))
/* Reports a failed allocation and evaluates to LW_NO_MEMORY. */
#define lw_fail_out_of_memory(error) lw_fail(error, LW_NO_MEMORY, "out of memory")
/* Reports a call that has just set errno and evaluates to LW_IO_FAILED. */
#define lw_fail_system_call(error, action, path)                                                   \
    (lw_error_set_from_errno(error, action, path), LW_IO_FAILED)

/* Formats the message of `error`, which may be NULL, and sanitizes its control characters. The
 * arguments may include the current message. */
void lw_error_set_message(lw_error *error, const char *format, ...) LW_PRINTF(2, 3);
/* The va_list form of lw_error_set_message. */
void lw_error_set_message_va_list(lw_error *error, const char *format, va_list arguments);
/* Sets the message to "cannot ACTION PATH: DESCRIPTION", with the description of errno. */
void lw_error_set_from_errno(lw_error *error, const char *action, const char *path);
