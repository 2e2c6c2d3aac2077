/* The HTTP server, with its limits on request sizes, connections and slow clients. */
#pragma once

#include "station/core/station.h"

/* A path is NULL if its option is not specified. */
typedef struct {
    size_t port; /* LW_NONE if it is not specified; 0 for any free one */
    const char *address;
    const char *token_path;
    const char *certificate_path;
    const char *key_path;
    double timeout_seconds;
} lw_http_config;

/* Describes lw_http_config. */
extern const lw_option_group lw_http_options;

typedef struct lw_http_server lw_http_server;

/* Starts the server and logs its URL. Stop `*server` even after a failure. */
lw_status lw_http_server_start(lw_station *station, const lw_http_config *config,
                               lw_http_server **server, lw_error *error);
/* Disconnects the clients whose deadline has passed. Call it several times per second. */
void lw_http_server_enforce_timeouts(lw_http_server *server);
/* Lets the requests in progress finish, frees `*server`, which may be NULL, and sets it to NULL. */
void lw_http_server_stop(lw_http_server **server);
