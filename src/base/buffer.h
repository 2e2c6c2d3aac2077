/* A growable string or byte buffer. */
#pragma once

#include "base/status.h"

/* Initialize it to zero. An allocation failure is sticky, and later appends do nothing, so one
 * lw_buffer_check_allocation after the last append is sufficient. */
typedef struct {
    char *bytes; /* owned; NUL-terminated after the first append */
    size_t length;
    size_t capacity;
    bool failed;
} lw_buffer;

/* Appends a copy of `length` bytes. */
void lw_buffer_append_bytes(lw_buffer *buffer, const char *bytes, size_t length);
/* Appends a copy of `string`. */
void lw_buffer_append_string(lw_buffer *buffer, const char *string);
/* Appends printf-style output, in the C locale. */
void lw_buffer_append_format(lw_buffer *buffer, const char *format, ...) LW_PRINTF(2, 3);
/* Appends `item`, preceded by ", " unless `buffer` is empty. */
void lw_buffer_append_list_item(lw_buffer *buffer, const char *item);
/* Sets the length to 0 and keeps the capacity. */
void lw_buffer_clear(lw_buffer *buffer);
/* Returns the content, never NULL. It is valid until `buffer` is modified. */
const char *lw_buffer_get_string(const lw_buffer *buffer);
/* Returns LW_NO_MEMORY if any append has failed. */
lw_status lw_buffer_check_allocation(const lw_buffer *buffer, lw_error *error);
/* Frees the content and resets `buffer` to zero. */
void lw_buffer_free(lw_buffer *buffer);
