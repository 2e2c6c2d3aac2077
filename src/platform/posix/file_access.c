#include "platform/file_access.h"

#include "platform/posix/file_info.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

int lw_open_file_nonblocking(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int lw_open_or_create_file(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0660);
}

bool lw_get_descriptor_info(int descriptor, lw_file_info *info) {
    struct stat metadata;
    if (fstat(descriptor, &metadata) != 0)
        return false;
    *info = lw_convert_stat(&metadata);
    return true;
}

ptrdiff_t lw_read_at_offset(int descriptor, void *buffer, size_t capacity, uint64_t offset) {
    return pread(descriptor, buffer, capacity, (off_t)offset);
}

bool lw_try_lock_file(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0;
}

/* A read lease is refused with EAGAIN while the file is open for writing, and with EACCES unless
 * the process owns the file or has CAP_LEASE. */
lw_writer_state lw_get_writer_state(int descriptor, lw_writer_state default_state) {
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN ? LW_WRITER_ACTIVE : default_state;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return LW_WRITER_FINISHED;
}

bool lw_get_file_identity(const char *path, uint64_t *file_id, int64_t *creation_seconds) {
    struct statx metadata;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &metadata) != 0)
        return false;
    *file_id = metadata.stx_ino;
    *creation_seconds = metadata.stx_mask & STATX_BTIME ? metadata.stx_btime.tv_sec : 0;
    return true;
}

bool lw_read_machine_id(char machine_id[LW_MACHINE_ID_LENGTH]) {
    int descriptor = lw_open_input_file("/etc/machine-id");
    bool is_complete =
        descriptor >= 0 &&
        lw_read_at_offset(descriptor, machine_id, LW_MACHINE_ID_LENGTH, 0) == LW_MACHINE_ID_LENGTH;
    lw_close_descriptor(&descriptor);
    return is_complete;
}

bool lw_create_temporary_file(char *path_template, const char *reference_path) {
    struct stat reference;
    if (stat(reference_path, &reference) != 0)
        return false;
    int descriptor = mkostemps(path_template, strlen(".tmp"), O_CLOEXEC);
    if (descriptor < 0)
        return false;
    fchmod(descriptor, (reference.st_mode & 0666) | S_IWUSR);
    lw_close_descriptor(&descriptor);
    return true;
}

static bool sync_path(const char *path) {
    int descriptor = lw_open_input_file(path);
    bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
    lw_close_descriptor(&descriptor);
    return is_synced;
}

bool lw_rename_file_durably(const char *temporary_path, const char *path) {
    if (!sync_path(temporary_path) || rename(temporary_path, path) != 0)
        return false;
    char path_copy[LW_PATH_BUFFER_SIZE];
    snprintf(path_copy, sizeof path_copy, "%s", path);
    sync_path(dirname(path_copy));
    return true;
}

bool lw_delete_file(const char *path) {
    return unlink(path) == 0;
}

const char *lw_get_base_name(const char *path) {
    const char *separator = strrchr(path, '/');
    return separator ? separator + 1 : path;
}

bool lw_matches_wildcard(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}
