/* Atomic file replacement: write a temporary file in the same directory, then rename it. A device
 * or a pipe is written directly, because a rename would destroy it. Failures set errno. */
#pragma once

#include "platform/filesystem.h"

/* Initialize with {.descriptor = -1}. The members are private. */
typedef struct {
    int descriptor;
    char target_path[LW_PATH_BUFFER_SIZE];
    char temporary_path[LW_PATH_BUFFER_SIZE + 32]; /* empty if there is no temporary file */
} lw_atomic_file;

/* Opens `file` to replace `path`. An existing file keeps its permissions, and a symbolic link is
 * followed. Call lw_atomic_file_close even after a failure. */
bool lw_atomic_file_open(lw_atomic_file *file, const char *path);
/* Appends all `length` bytes. */
bool lw_atomic_file_write(lw_atomic_file *file, const char *bytes, size_t length);
/* Flushes the content to storage and renames the temporary file to the target. */
bool lw_atomic_file_commit(lw_atomic_file *file);
/* Closes `file`, and deletes the temporary file unless it was committed. */
void lw_atomic_file_close(lw_atomic_file *file);
