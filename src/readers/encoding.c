#include "readers/encoding.h"

#include "base/memory.h"
#include "readers/common.h"

#include <iconv.h>
#include <uchardet.h>

static const char replacement_character[] = "\ufffd";
static const char byte_order_mark[] = "\ufeff";

static lw_status convert_to_utf8(lw_buffer *content, const char *encoding, const char *path,
                                 lw_error *error) {
    if (!*encoding)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: cannot detect the character encoding; expected a text file, or its "
                       "encoding in --encoding",
                       path);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return lw_fail(error, LW_BAD_DATA,
                       "%s: unsupported character encoding '%s'; specify an iconv name, such as "
                       "GBK, with --encoding",
                       path, encoding);
    const size_t replacement_length = sizeof replacement_character - 1;
    size_t free_size = 3 * content->length; /* no encoding expands more */
    LW_OWNED char *text = lw_alloc_zeroed(free_size + 1, 1);
    char *input = content->bytes;
    char *output = text;
    size_t remaining_size = content->length;
    while (output && iconv(converter, &input, &remaining_size, &output, &free_size) == (size_t)-1 &&
           free_size >= replacement_length) {
        /* Instruments mix encodings in one file. U+FFFD keeps an invalid byte visible. */
        memcpy(output, replacement_character, replacement_length);
        output += replacement_length;
        free_size -= replacement_length;
        input++;
        remaining_size--;
    }
    iconv_close(converter);
    if (!output || remaining_size)
        return lw_fail_out_of_memory(error);
    size_t length = (size_t)(output - text);
    lw_buffer_free(content);
    *content =
        (lw_buffer){.bytes = lw_move_pointer(&text), .length = length, .capacity = length + 1};
    return LW_OK;
}

static lw_status convert_detected_encoding(lw_buffer *content, const char *path, lw_error *error) {
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, content->bytes, content->length);
    uchardet_data_end(detector);
    lw_status status = convert_to_utf8(content, uchardet_get_charset(detector), path, error);
    uchardet_delete(detector);
    return status;
}

lw_status lw_decode_text(lw_buffer *content, const char *encoding, const char *path,
                         lw_error *error) {
    if (encoding)
        LW_TRY(convert_to_utf8(content, encoding, path, error));
    else if (!lw_is_utf8(content->bytes, content->length))
        LW_TRY(convert_detected_encoding(content, path, error));
    if (lw_has_signature(content, 0, byte_order_mark)) {
        content->length -= strlen(byte_order_mark);
        memmove(content->bytes, content->bytes + strlen(byte_order_mark), content->length + 1);
    }
    size_t nul_offset = strlen(content->bytes);
    if (nul_offset == content->length)
        return LW_OK;
    return lw_fail(error, LW_BAD_DATA,
                   "%s, line %zu: expected text, got a NUL byte; the file is corrupt, binary, or "
                   "UTF-16 without a byte-order mark",
                   path, lw_find_line_number(content->bytes, nul_offset, NULL));
}
