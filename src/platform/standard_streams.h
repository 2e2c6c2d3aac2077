/* Unbuffered access to the standard streams, for a service that must not block on them. */
#pragma once

#include "platform/filesystem.h"

typedef enum { LW_STDIN, LW_STDOUT, LW_STDERR } lw_standard_stream;

/* Opens a read-only placeholder for each standard stream that is closed, so that no file that is
 * opened later gets its descriptor. Writes to the placeholder fail. */
void lw_reserve_standard_streams(void);
/* Writes the metadata of the file behind `stream` to `info`. Returns false on failure. */
bool lw_get_stream_info(lw_standard_stream stream, lw_file_info *info);
/* Returns whether `stream` becomes ready for a read or a write within `timeout_milliseconds`. */
bool lw_wait_for_stream(lw_standard_stream stream, int timeout_milliseconds);

/* Reads up to `capacity` bytes of standard input into `buffer` and sets `*length`, which is 0 if
 * the read was interrupted, or if it sets `*is_at_end`. On failure, returns false and sets errno.
 */
bool lw_read_stdin(char *buffer, size_t capacity, size_t *length, bool *is_at_end);
/* Writes a prefix of `length` bytes to standard output and sets `*written_length`, which may be 0.
 * On failure, returns false and sets errno. */
bool lw_write_stdout(const char *bytes, size_t length, size_t *written_length);
/* Returns the number of bytes that a writable pipe accepts atomically. */
size_t lw_get_atomic_pipe_size(void);
/* Returns the last byte of standard output if that is a readable, non-empty file; otherwise -1. */
int lw_read_last_stdout_byte(void);
/* Flushes standard output to storage if it is a file. Returns how many of the last written bytes
 * may not have reached their storage or the reader of their pipe; SIZE_MAX if that is unknown. */
size_t lw_sync_stdout(void);
