#include "station/http/request_context.h"

#include "base/json.h"

#include <string.h>

void lw_set_error_response(lw_request_context *request, unsigned status_code, const char *message) {
    json_auto_t *document =
        json_pack("{ss}", "error",
                  lw_is_utf8(message, strlen(message)) ? message : "the request is not UTF-8");
    lw_buffer_free(&request->response_body);
    lw_json_dump(document, 0, &request->response_body);
    lw_buffer_append_string(&request->response_body, "\n");
    request->status_code = status_code;
    request->content_type = LW_JSON_CONTENT_TYPE;
    request->streams_records = false;
}
