#include "platform/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAME_ATTEMPTS = 100 };

_Static_assert(LW_PATH_BUFFER_SIZE >= PATH_MAX, "realpath writes up to PATH_MAX bytes");

static bool create_temporary_file(lw_atomic_file *file, mode_t permissions) {
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        snprintf(file->temporary_path, sizeof file->temporary_path, "%s.%d-%d.tmp",
                 file->target_path, (int)getpid(), attempt);
        file->descriptor =
            open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
        if (file->descriptor >= 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    file->temporary_path[0] = '\0';
    return false;
}

bool lw_atomic_file_open(lw_atomic_file *file, const char *path) {
    struct stat metadata;
    bool exists = stat(path, &metadata) == 0;
    if (exists && !S_ISREG(metadata.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->descriptor >= 0;
    }
    if (!realpath(path, file->target_path))
        snprintf(file->target_path, sizeof file->target_path, "%s", path);
    if (!create_temporary_file(file, exists ? 0600 : 0666))
        return false;
    if (exists)
        fchmod(file->descriptor, metadata.st_mode & 0777);
    return true;
}

bool lw_atomic_file_write(lw_atomic_file *file, const char *bytes, size_t length) {
    for (size_t offset = 0; offset < length;) {
        ssize_t written_length = write(file->descriptor, bytes + offset, length - offset);
        if (written_length < 0 && errno != EINTR)
            return false;
        offset += written_length > 0 ? (size_t)written_length : 0;
    }
    return true;
}

bool lw_atomic_file_commit(lw_atomic_file *file) {
    if (file->temporary_path[0] &&
        (fsync(file->descriptor) != 0 || rename(file->temporary_path, file->target_path) != 0))
        return false;
    file->temporary_path[0] = '\0';
    return true;
}

void lw_atomic_file_close(lw_atomic_file *file) {
    lw_close_descriptor(&file->descriptor);
    if (file->temporary_path[0])
        unlink(file->temporary_path);
    file->temporary_path[0] = '\0';
}
