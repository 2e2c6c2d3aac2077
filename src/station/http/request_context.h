/* The request context: one HTTP request and its response. */
#pragma once

#include "station/core/station.h"

#define LW_JSON_CONTENT_TYPE "application/json"

/* It owns its two buffers. */
typedef struct {
    lw_station *station;
    /* The request. A length is as it was sent, and includes any NUL bytes. */
    const char *method;
    const char *path;
    const char *id; /* the query parameter "id"; may be NULL */
    size_t id_length;
    const char *recipe; /* the query parameter "recipe"; may be NULL */
    size_t recipe_length;
    char model_name[LW_NAME_SIZE]; /* the path segment at the route's "*" */
    size_t model_name_length;
    int64_t number; /* the path segment at the route's "#" */
    lw_buffer body;
    /* The response */
    unsigned status_code; /* 0 until there is a response */
    const char *content_type;
    const char *allowed_methods; /* for the header Allow; NULL unless the status code is 405 */
    lw_buffer response_body;
    bool streams_records; /* the body comes from lw_read_records_csv instead */
} lw_request_context;

/* Replaces the response with the JSON object {"error": message}. */
void lw_set_error_response(lw_request_context *request, unsigned status_code, const char *message);
