#include "base/file.h"

#include "base/memory.h"
#include "platform/atomic_file.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { MIN_READ_SIZE = 1 << 16, MAX_READ_SIZE = 1 << 26 };

lw_status lw_check_decompressed_size(const char *path, size_t compressed_size,
                                     size_t decompressed_size, lw_error *error) {
    enum { MAX_UNCHECKED_SIZE = 64 << 20, MAX_COMPRESSION_RATIO = 300 };
    if (decompressed_size > LW_MAX_FILE_SIZE)
        return lw_fail(error, LW_BAD_DATA,
                       "%s exceeds the file size limit of %zu GiB: got at least %zu uncompressed "
                       "bytes",
                       path, LW_MAX_FILE_SIZE >> 30, decompressed_size);
    if (decompressed_size > MAX_UNCHECKED_SIZE &&
        decompressed_size / MAX_COMPRESSION_RATIO > compressed_size)
        return lw_fail(error, LW_BAD_DATA,
                       "%s exceeds the decompression limit of %d times the compressed size: %zu "
                       "bytes decompress to %zu",
                       path, MAX_COMPRESSION_RATIO, compressed_size, decompressed_size);
    return LW_OK;
}

static lw_status check_stream_status(gzFile stream, const char *path, lw_error *error) {
    int code;
    gzerror(stream, &code);
    if (code == Z_ERRNO)
        return lw_fail_system_call(error, "read", path);
    if (code == Z_MEM_ERROR)
        return lw_fail_out_of_memory(error);
    if (code != Z_OK)
        return lw_fail(error, LW_BAD_DATA, "%s: the gzip stream is truncated or corrupt", path);
    return LW_OK;
}

static lw_status read_stream(gzFile stream, const char *path, size_t max_length, lw_buffer *content,
                             lw_error *error) {
    lw_file_info info;
    if (lw_get_file_info(path, &info) &&
        !lw_reserve_capacity(&content->bytes, &content->capacity,
                             lw_min(max_length, (size_t)info.size_bytes) + MIN_READ_SIZE + 1, 1))
        return lw_fail_out_of_memory(error);
    int read_length;
    do {
        if (!lw_reserve_capacity(&content->bytes, &content->capacity,
                                 content->length + MIN_READ_SIZE + 1, 1))
            return lw_fail_out_of_memory(error);
        size_t available_length = lw_min(content->capacity - 1, max_length) - content->length;
        read_length = gzread(stream, content->bytes + content->length,
                             (unsigned)lw_min(available_length, MAX_READ_SIZE));
        content->length += read_length > 0 ? (size_t)read_length : 0;
        content->bytes[content->length] = '\0';
        size_t compressed_size =
            gzdirect(stream) || gzoffset(stream) < 0 ? content->length : (size_t)gzoffset(stream);
        LW_TRY(lw_check_decompressed_size(path, compressed_size, content->length, error));
    } while (read_length > 0 && content->length < max_length);
    return check_stream_status(stream, path, error);
}

/* Takes ownership of `descriptor`. If it is -1, reports errno. */
static lw_status read_descriptor(int descriptor, const char *path, size_t max_length,
                                 lw_buffer *content, lw_error *error) {
    if (descriptor < 0)
        return lw_fail_system_call(error, "read", path);
    gzFile stream = gzdopen(descriptor, "rb");
    if (!stream) {
        lw_close_descriptor(&descriptor);
        return lw_fail_out_of_memory(error);
    }
    lw_status status = read_stream(stream, path, max_length, content, error);
    gzclose(stream);
    return status;
}

lw_status lw_file_read_prefix(const char *path, size_t max_length, lw_buffer *content,
                              lw_error *error) {
    int descriptor = strcmp(path, "-") == 0 ? lw_open_standard_input() : lw_open_input_file(path);
    return read_descriptor(descriptor, path, max_length, content, error);
}

lw_status lw_decompress_buffer(const char *name, const lw_buffer *input, size_t max_length,
                               lw_buffer *content, lw_error *error) {
    int descriptor = lw_open_memory_file(input->bytes, input->length);
    if (descriptor < 0 && errno == ENOMEM)
        return lw_fail_out_of_memory(error);
    LW_TRY(read_descriptor(descriptor, name, max_length + 1, content, error));
    if (content->length > max_length)
        return lw_fail(error, LW_BAD_DATA, "%s exceeds the decompressed size limit of %zu MiB",
                       name, max_length >> 20);
    return LW_OK;
}

lw_status lw_file_read(const char *path, lw_buffer *content, lw_error *error) {
    lw_file_info info;
    if (lw_get_file_info(path, &info))
        LW_TRY(lw_check_decompressed_size(path, (size_t)info.size_bytes, (size_t)info.size_bytes,
                                          error));
    return lw_file_read_prefix(path, LW_MAX_FILE_SIZE + 1, content, error);
}

lw_status lw_check_writable(const char *path, lw_error *error) {
    lw_file_info info;
    if (lw_get_file_info(path, &info) && info.type == LW_FILE_TYPE_PIPE)
        return LW_OK; /* opening and closing a pipe would send end-of-file to its reader */
    LW_AUTO(lw_atomic_file_close) lw_atomic_file file = {.descriptor = -1};
    return lw_atomic_file_open(&file, path) ? LW_OK : lw_fail_system_call(error, "write", path);
}

lw_status lw_file_write(const char *path, const lw_buffer *content, lw_error *error) {
    LW_TRY(lw_buffer_check_allocation(content, error));
    LW_AUTO(lw_atomic_file_close) lw_atomic_file file = {.descriptor = -1};
    if (!lw_atomic_file_open(&file, path) ||
        !lw_atomic_file_write(&file, content->bytes, content->length) ||
        !lw_atomic_file_commit(&file))
        return lw_fail_system_call(error, "write", path);
    return LW_OK;
}

lw_status lw_create_directories(const char *path, lw_error *error) {
    LW_OWNED char *parent_path = lw_copy_string(path);
    if (!parent_path)
        return lw_fail_out_of_memory(error);
    for (char *slash = strchr(parent_path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        lw_create_directory(parent_path); /* if this fails, so does the final call */
        *slash = '/';
    }
    return lw_create_directory(path) ? LW_OK : lw_fail_system_call(error, "create directory", path);
}

lw_status lw_file_lock(const char *path, int *lock, lw_error *error) {
    return lw_acquire_file_lock(path, lock) ? LW_OK : lw_fail_system_call(error, "lock", path);
}
