/* The MQTT connector's options, and the connection parameters that are derived from them. */
#pragma once

#include "station/core/station.h"

/* A string with no default is NULL if its option is not specified. */
typedef struct {
    const char *url;
    const char *filter;
    const char *reply_topic;
    const char *share_group;
    const char *client_id;
    const char *ca_path; /* NULL for the system's certificates */
} lw_mqtt_config;

/* Describes lw_mqtt_config. */
extern const lw_option_group lw_mqtt_options;

/* Start it zeroed. */
typedef struct {
    char host[LW_NAME_SIZE];
    int port;
    char *user; /* owned; may be NULL */
    bool uses_tls;
    char client_id[LW_NAME_SIZE];
    lw_buffer subscription; /* the filter, after "$share/GROUP/" if it is shared */
} lw_mqtt_endpoint;

/* Validates `config` and fills `endpoint`. The default client id contains `station_id`. */
lw_status lw_mqtt_endpoint_init(lw_mqtt_endpoint *endpoint, const lw_mqtt_config *config,
                                const char *station_id, lw_error *error);
/* Frees the members of `endpoint`. */
void lw_mqtt_endpoint_free(lw_mqtt_endpoint *endpoint);
