#include "platform/filesystem.h"

#include "platform/posix/file_info.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static lw_file_type get_file_type(mode_t mode) {
    if (S_ISREG(mode))
        return LW_FILE_TYPE_REGULAR;
    if (S_ISDIR(mode))
        return LW_FILE_TYPE_DIRECTORY;
    return S_ISFIFO(mode) ? LW_FILE_TYPE_PIPE : LW_FILE_TYPE_OTHER;
}

lw_file_info lw_convert_stat(const struct stat *metadata) {
    /* Unsigned, because a timestamp after the year 2262 overflows. */
    uint64_t modification_time_ns =
        (uint64_t)metadata->st_mtim.tv_sec * 1000000000U + (uint64_t)metadata->st_mtim.tv_nsec;
    return (lw_file_info){.type = get_file_type(metadata->st_mode),
                          .size_bytes = (uint64_t)metadata->st_size,
                          .device_id = metadata->st_dev,
                          .file_id = metadata->st_ino,
                          .link_count = metadata->st_nlink,
                          .modification_time_ns = (int64_t)modification_time_ns,
                          .metadata_change_seconds = metadata->st_ctime};
}

bool lw_get_file_info(const char *path, lw_file_info *info) {
    struct stat metadata;
    if (stat(path, &metadata) != 0)
        return false;
    *info = lw_convert_stat(&metadata);
    return true;
}

bool lw_is_directory(const char *path) {
    lw_file_info info;
    return lw_get_file_info(path, &info) && info.type == LW_FILE_TYPE_DIRECTORY;
}

bool lw_is_regular_file(const char *path) {
    lw_file_info info;
    return lw_get_file_info(path, &info) && info.type == LW_FILE_TYPE_REGULAR;
}

bool lw_is_same_file(const char *first_path, const char *second_path) {
    lw_file_info first;
    lw_file_info second;
    return lw_get_file_info(first_path, &first) && lw_get_file_info(second_path, &second) &&
           first.device_id == second.device_id && first.file_id == second.file_id;
}

bool lw_create_directory(const char *path) {
    /* mkdir comes before the test, because another process may create the directory too. */
    return mkdir(path, 0777) == 0 || (errno == EEXIST && lw_is_directory(path));
}

int lw_open_input_file(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC);
}

int lw_open_standard_input(void) {
    return dup(STDIN_FILENO);
}

int lw_open_memory_file(const void *bytes, size_t length) {
    int descriptor = memfd_create("linewise", MFD_CLOEXEC);
    if (descriptor >= 0 && pwrite(descriptor, bytes, length, 0) != (ssize_t)length) {
        lw_close_descriptor(&descriptor);
        errno = ENOMEM;
    }
    return descriptor;
}

void lw_close_descriptor(int *descriptor) {
    int error_number = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = error_number;
}
