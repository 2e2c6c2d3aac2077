/* Detects the layout of a delimited text file from a sample of its first records. */
#pragma once

#include "readers/delimited/layout.h"
#include "readers/read_request.h"

/* Fills `layout`, which borrows `content` and `path`. The caller frees it even on failure. */
lw_status lw_detect_delimited_layout(const lw_buffer *content, const char *path,
                                     const lw_read_request *request, lw_layout *layout,
                                     lw_error *error);
/* Tests whether the current record of `parser` is a comment or a horizontal rule. */
bool lw_is_comment_or_rule(const lw_layout *layout, const lw_record_parser *parser);
