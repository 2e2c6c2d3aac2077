/* Access to files that other processes use at the same time. A function that fails returns false or
 * -1 and sets errno. Close each descriptor with lw_close_descriptor. */
#pragma once

#include "platform/filesystem.h"

/* Whether another process has a file open for writing. */
typedef enum { LW_WRITER_UNKNOWN, LW_WRITER_ACTIVE, LW_WRITER_FINISHED } lw_writer_state;

/* Opens `path` for reading, without waiting for a pipe's writer or for another process's lease. */
int lw_open_file_nonblocking(const char *path);
/* Opens `path` for reading and writing. Creates a missing file, for its owner and group only. */
int lw_open_or_create_file(const char *path);
/* Writes the metadata of the open file `descriptor` to `info`. */
bool lw_get_descriptor_info(int descriptor, lw_file_info *info);
/* Reads up to `capacity` bytes at the byte `offset`. Returns their count, which is 0 at the end. */
ptrdiff_t lw_read_at_offset(int descriptor, void *buffer, size_t capacity, uint64_t offset);
/* Takes the file's exclusive advisory lock until `descriptor` is closed. Fails if it is held. */
bool lw_try_lock_file(int descriptor);
/* Returns the writer state of the local file `descriptor`, or `default_state` if the system does
 * not report it. The process must ignore SIGIO. */
lw_writer_state lw_get_writer_state(int descriptor, lw_writer_state default_state);

/* Writes the id of the file `path` and its creation time in seconds since the Unix epoch, or 0 if
 * the file system has none. A rename preserves the pair, and a copy does not. */
bool lw_get_file_identity(const char *path, uint64_t *file_id, int64_t *creation_seconds);
/* Writes the machine's confidential id, which has no NUL. Most containers have none. */
enum { LW_MACHINE_ID_LENGTH = 32 };
bool lw_read_machine_id(char machine_id[LW_MACHINE_ID_LENGTH]);

/* Creates an empty file with the read and write permissions of `reference_path`, that its owner can
 * write. `path_template` ends in "XXXXXX.tmp", and receives the unique name. */
bool lw_create_temporary_file(char *path_template, const char *reference_path);
/* Flushes the file `temporary_path` to storage, renames it to `path` in the same directory, and
 * flushes that directory where the file system supports it. */
bool lw_rename_file_durably(const char *temporary_path, const char *path);
/* Deletes the file `path`. */
bool lw_delete_file(const char *path);
/* Returns the last component of `path`, as a pointer into it; "" if it ends in a separator. */
const char *lw_get_base_name(const char *path);
/* Tests whether the file name `name` matches the shell wildcard `pattern`, ignoring letter case. */
bool lw_matches_wildcard(const char *pattern, const char *name);
