#include "platform/standard_streams.h"

#include "platform/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

_Static_assert(LW_STDIN == STDIN_FILENO && LW_STDOUT == STDOUT_FILENO && LW_STDERR == STDERR_FILENO,
               "lw_standard_stream must equal the descriptor");

void lw_reserve_standard_streams(void) {
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    lw_close_descriptor(&descriptor);
}

bool lw_get_stream_info(lw_standard_stream stream, lw_file_info *info) {
    return lw_get_descriptor_info((int)stream, info);
}

bool lw_wait_for_stream(lw_standard_stream stream, int timeout_milliseconds) {
    struct pollfd request = {.fd = (int)stream, .events = stream == LW_STDIN ? POLLIN : POLLOUT};
    return poll(&request, 1, timeout_milliseconds) > 0;
}

/* Converts the `result` of read or write. An interrupted call succeeds with 0 bytes. */
static bool convert_transfer_result(ssize_t result, size_t *length) {
    *length = result > 0 ? (size_t)result : 0;
    return result >= 0 || errno == EINTR || errno == EAGAIN;
}

bool lw_read_stdin(char *buffer, size_t capacity, size_t *length, bool *is_at_end) {
    ssize_t result = read(STDIN_FILENO, buffer, capacity);
    *is_at_end = result == 0;
    return convert_transfer_result(result, length);
}

bool lw_write_stdout(const char *bytes, size_t length, size_t *written_length) {
    return convert_transfer_result(write(STDOUT_FILENO, bytes, length), written_length);
}

size_t lw_get_atomic_pipe_size(void) {
    return PIPE_BUF;
}

int lw_read_last_stdout_byte(void) {
    lw_file_info info;
    if (!lw_get_stream_info(LW_STDOUT, &info) || info.type != LW_FILE_TYPE_REGULAR ||
        !info.size_bytes)
        return -1;
    int descriptor = lw_open_input_file("/proc/self/fd/1"); /* descriptor 1 is write-only */
    unsigned char last_byte;
    bool was_read = lw_read_at_offset(descriptor, &last_byte, 1, info.size_bytes - 1) == 1;
    lw_close_descriptor(&descriptor);
    return was_read ? last_byte : -1;
}

size_t lw_sync_stdout(void) {
    lw_file_info info;
    int unread_length = 0;
    if (!lw_get_stream_info(LW_STDOUT, &info))
        return SIZE_MAX;
    if (info.type == LW_FILE_TYPE_REGULAR)
        return fdatasync(STDOUT_FILENO) == 0 || errno == EINVAL ? 0 : SIZE_MAX;
    if (info.type == LW_FILE_TYPE_PIPE)
        ioctl(STDOUT_FILENO, FIONREAD, &unread_length);
    return (size_t)unread_length;
}
