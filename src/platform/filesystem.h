/* File metadata, directory creation and input descriptors.
 *
 * The headers of platform/ are portable, and each operating system implements them in a
 * subdirectory. Paths are UTF-8. Unless its comment says otherwise, a function that fails returns
 * false, NULL or -1 and sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of a buffer for any path, in bytes, including the NUL. */
enum { LW_PATH_BUFFER_SIZE = 4096 };

typedef enum {
    LW_FILE_TYPE_REGULAR,
    LW_FILE_TYPE_DIRECTORY,
    LW_FILE_TYPE_PIPE,
    LW_FILE_TYPE_OTHER /* a device or a socket */
} lw_file_type;

typedef struct {
    lw_file_type type;
    uint64_t size_bytes;
    uint64_t device_id; /* together with `file_id`, identifies the file */
    uint64_t file_id;
    uint64_t link_count;             /* 0 once an open file has been deleted or replaced */
    int64_t modification_time_ns;    /* since the Unix epoch */
    int64_t metadata_change_seconds; /* since the Unix epoch; a copy does not preserve it */
} lw_file_info;

/* Writes the metadata of `path` to `info`. Follows symbolic links. */
bool lw_get_file_info(const char *path, lw_file_info *info);
/* Tests whether `path` exists and is a directory. */
bool lw_is_directory(const char *path);
/* Tests whether `path` exists and is a regular file. */
bool lw_is_regular_file(const char *path);
/* Tests whether both paths exist and refer to the same file. */
bool lw_is_same_file(const char *first_path, const char *second_path);

/* Creates the directory `path`, whose parent must exist. Succeeds if it is already a directory. */
bool lw_create_directory(const char *path);

/* These three return a C runtime file descriptor for reading, which the caller closes. */
int lw_open_input_file(const char *path);
/* Duplicates standard input, so that closing the descriptor leaves the stream open. */
int lw_open_standard_input(void);
/* Opens an anonymous file that holds a copy of `length` bytes. */
int lw_open_memory_file(const void *bytes, size_t length);
/* Closes `*descriptor` unless it is -1, and sets it to -1. Preserves errno. */
void lw_close_descriptor(int *descriptor);
