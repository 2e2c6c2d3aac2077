#include "station/core/message_content.h"

#include "base/file.h"

#include <string.h>

lw_status lw_message_content_init(lw_message_content *content, const lw_read_config *base_config,
                                  const char *name, const lw_buffer *bytes, lw_error *error) {
    static const unsigned char gzip_signature[] = {0x1f, 0x8b};
    if (bytes->length > sizeof gzip_signature &&
        memcmp(bytes->bytes, gzip_signature, sizeof gzip_signature) == 0) {
        LW_TRY(lw_decompress_buffer(name, bytes, LW_MAX_DECOMPRESSED_BYTES, &content->decompressed,
                                    error));
        bytes = &content->decompressed;
    }
    content->attachment = (lw_attachment){
        .name = name, .bytes = bytes->bytes ? bytes->bytes : "", .length = bytes->length};
    content->read_config = *base_config;
    content->read_config.attachments = &content->attachment;
    content->read_config.attachment_count = 1;
    return LW_OK;
}

void lw_message_content_free(lw_message_content *content) {
    lw_buffer_free(&content->decompressed);
}
