#include "readers/file_reader.h"

#include "base/file.h"
#include "base/memory.h"
#include "readers/attachment.h"
#include "readers/common.h"
#include "readers/encoding.h"
#include "readers/registry.h"

/* Binary formats that have no reader, and would otherwise be decoded as text. */
static const struct {
    size_t offset; /* in bytes */
    const char *signature;
    const char *description;
} unsupported_formats[] = {{0, "\3757zXZ", "an xz archive"},
                           {0, "\320\317\021\340", "a legacy or encrypted Excel workbook"},
                           {0, "7z\274\257", "a 7z archive"},
                           {257, "ustar", "a tar archive"}};

static lw_status reject_unsupported_format(const lw_buffer *content, const char *path,
                                           lw_error *error) {
    for (size_t i = 0; i < LW_COUNT(unsupported_formats); i++)
        if (lw_has_signature(content, unsupported_formats[i].offset,
                             unsupported_formats[i].signature))
            return lw_fail(error, LW_BAD_DATA,
                           "%s: expected a data file, got %s; extract an archive and specify its "
                           "directory, or save a workbook as XLSX or CSV",
                           path, unsupported_formats[i].description);
    return LW_OK;
}

static lw_status parse_content(lw_buffer *content, const lw_read_request *request,
                               lw_read_result *result, lw_error *error) {
    const char *path = result->table->files[0].path;
    const lw_reader *reader = lw_find_reader(content, false);
    if (!reader) {
        LW_TRY(reject_unsupported_format(content, path, error));
        LW_TRY(lw_decode_text(content, request->config->encoding, path, error));
        reader = lw_find_reader(content, true);
    }
    return reader->read_table(content, request, result, error);
}

lw_status lw_read_file(const char *path, const lw_read_request *request, lw_table *table,
                       bool *is_single_curve, lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer content = {0};
    const lw_attachment *attachment = lw_find_attachment(request->config, path);
    if (attachment && attachment->bytes)
        lw_buffer_append_bytes(&content, attachment->bytes, attachment->length);
    LW_TRY(attachment ? lw_buffer_check_allocation(&content, error)
                      : lw_file_read(path, &content, error));
    const char *display_name = strcmp(path, "-") == 0 ? "standard input" : path;
    if (!lw_table_add_file(table, display_name))
        return lw_fail_out_of_memory(error);
    lw_read_request file_request = *request;
    file_request.file_size = content.length;
    lw_read_result result = {.table = table};
    LW_TRY(attachment && !attachment->bytes
               ? lw_read_attachment(attachment, &file_request, table, error)
               : parse_content(&content, &file_request, &result, error));
    if (is_single_curve)
        *is_single_curve = result.is_single_curve;
    if (!table->row_count && !request->allows_empty)
        return lw_fail(error, LW_BAD_DATA, "%s has no rows of data; expected at least 1",
                       display_name);
    return LW_OK;
}
