/* Authentication of HTTP clients, and protection against cross-site requests and DNS rebinding. */
#pragma once

#include "station/http/request_context.h"

#include <microhttpd.h>

/* Fills the empty `token` from the file `path` or, if that is NULL, from LINEWISE_TOKEN. It stays
 * empty if neither is set, which is an error unless the server `is_loopback`. */
lw_status lw_read_access_token(const char *path, bool is_loopback, lw_buffer *token,
                               lw_error *error);
/* Returns whether `request` may proceed. Otherwise sets its error response. */
bool lw_authorize_request(struct MHD_Connection *connection, const lw_buffer *token,
                          lw_request_context *request);
