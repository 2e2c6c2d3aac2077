#include "platform/file_lock.h"

#include "platform/filesystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

bool lw_acquire_file_lock(const char *path, int *lock) {
    for (;;) {
        struct stat locked_file;
        struct stat current_file;
        *lock = open(path, O_RDWR | O_CLOEXEC);
        bool succeeded = *lock >= 0 && flock(*lock, LOCK_EX) == 0 &&
                         fstat(*lock, &locked_file) == 0 && stat(path, &current_file) == 0;
        if (succeeded && locked_file.st_ino == current_file.st_ino &&
            locked_file.st_dev == current_file.st_dev)
            return true;
        lw_file_unlock(lock);
        if (!succeeded)
            return false;
    }
}

void lw_file_unlock(int *lock) {
    lw_close_descriptor(lock);
}
