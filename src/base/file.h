/* Reading and writing whole files, with gzip decompression and size limits. */
#pragma once

#include "base/text.h"
#include "platform/file_lock.h"
#include "platform/filesystem.h"

/* The maximum size of one file after decompression, in bytes. */
#define LW_MAX_FILE_SIZE ((size_t)4 << 30)

/* Returns LW_BAD_DATA if `decompressed_size` exceeds LW_MAX_FILE_SIZE, or if it exceeds both 64 MiB
 * and 300 times `compressed_size`. Sizes are in bytes; `path` is for the message. */
lw_status lw_check_decompressed_size(const char *path, size_t compressed_size,
                                     size_t decompressed_size, lw_error *error);
/* Appends the file `path`, or standard input for "-", to `content`, decompressing gzip. Stops when
 * `content` holds `max_length` bytes. The caller frees `content`, even after a failure. */
lw_status lw_file_read_prefix(const char *path, size_t max_length, lw_buffer *content,
                              lw_error *error);
/* As lw_file_read_prefix, for the whole file. Fails if it exceeds the size limits. */
lw_status lw_file_read(const char *path, lw_buffer *content, lw_error *error);
/* As lw_file_read, for a file's bytes in `input`. Fails if the result exceeds `max_length` bytes.
 * `name` is for messages. */
lw_status lw_decompress_buffer(const char *name, const lw_buffer *input, size_t max_length,
                               lw_buffer *content, lw_error *error);
/* Replaces the file `path` with `content` atomically. Fails if an append to `content` has failed.
 */
lw_status lw_file_write(const char *path, const lw_buffer *content, lw_error *error);
/* Creates the directory `path` and any missing parents. */
lw_status lw_create_directories(const char *path, lw_error *error);

/* Calls lw_acquire_file_lock and reports its failure. Release `lock` with lw_file_unlock. */
lw_status lw_file_lock(const char *path, int *lock, lw_error *error);
