/* Conversion of text files to UTF-8. */
#pragma once

#include "base/text.h"

/* Converts `content` to UTF-8 in place, and removes a byte-order mark. `encoding` is an iconv name,
 * or NULL to detect it. Fails if the result contains a NUL. `path` is for messages. */
lw_status lw_decode_text(lw_buffer *content, const char *encoding, const char *path,
                         lw_error *error);
