/* The HTTP routes and their handlers. web/openapi.json describes the same routes. */
#pragma once

#include "station/http/request_context.h"

/* Runs the handler of a complete, authorized `request`, and sets its response. */
void lw_dispatch_request(lw_request_context *request);
