/* Advisory file locks between processes. A lock is an int, and -1 means that none is held. */
#pragma once

#include <stdbool.h>

/* Blocks until it holds the exclusive lock of the existing file `path`. If the file is replaced
 * during the wait, locks the new file. On failure, returns false and sets errno. */
bool lw_acquire_file_lock(const char *path, int *lock);
/* Releases `*lock` if it is held, and sets it to -1. */
void lw_file_unlock(int *lock);
