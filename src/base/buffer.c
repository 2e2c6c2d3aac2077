#include "base/buffer.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Reserves capacity for `extra_length` more bytes and a NUL. */
static bool reserve_bytes(lw_buffer *buffer, size_t extra_length) {
    if (!buffer->failed && !lw_reserve_capacity(&buffer->bytes, &buffer->capacity,
                                                buffer->length + extra_length + 1, 1))
        buffer->failed = true;
    return !buffer->failed;
}

void lw_buffer_append_bytes(lw_buffer *buffer, const char *bytes, size_t length) {
    if (!reserve_bytes(buffer, length))
        return;
    if (length)
        memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void lw_buffer_append_string(lw_buffer *buffer, const char *string) {
    lw_buffer_append_bytes(buffer, string, strlen(string));
}

void lw_buffer_append_format(lw_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = lw_format_va_list(NULL, 0, format, arguments);
    va_end(arguments);
    if (!reserve_bytes(buffer, length))
        return;
    va_start(arguments, format);
    buffer->length +=
        lw_format_va_list(buffer->bytes + buffer->length, length + 1, format, arguments);
    va_end(arguments);
}

void lw_buffer_append_list_item(lw_buffer *buffer, const char *item) {
    lw_buffer_append_string(buffer, buffer->length ? ", " : "");
    lw_buffer_append_string(buffer, item);
}

void lw_buffer_clear(lw_buffer *buffer) {
    buffer->length = 0;
    lw_buffer_append_bytes(buffer, "", 0);
}

const char *lw_buffer_get_string(const lw_buffer *buffer) {
    return buffer->bytes ? buffer->bytes : "";
}

lw_status lw_buffer_check_allocation(const lw_buffer *buffer, lw_error *error) {
    return buffer->failed ? lw_fail_out_of_memory(error) : LW_OK;
}

void lw_buffer_free(lw_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (lw_buffer){0};
}
