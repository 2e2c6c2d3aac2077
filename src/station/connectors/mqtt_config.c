#include "station/connectors/mqtt_config.h"

#include <mosquitto.h>
#include <stdlib.h>
#include <string.h>

static const lw_option_spec specs[] = {
    {.info = {"mqtt", "URL",
              "receive messages from this broker: mqtt://[USER@]HOST[:PORT] or mqtts://",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_mqtt_config, url)},
    {.info = {"topic", "FILTER",
              "the topic filter; its first wildcard is the recipe (default linewise/in/#)",
              LW_FOR_SERVE},
     .default_value = "linewise/in/#",
     .field_offset = offsetof(lw_mqtt_config, filter)},
    {.info = {"reply-topic", "TOPIC", "publish verdicts to TOPIC/RECIPE (default linewise/out)",
              LW_FOR_SERVE},
     .default_value = "linewise/out",
     .field_offset = offsetof(lw_mqtt_config, reply_topic)},
    {.info = {"share", "GROUP",
              "use an MQTT shared subscription with the other stations of this group",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_mqtt_config, share_group)},
    {.info = {"client-id", "ID", "the MQTT client id (default: an id that is kept in the store)",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_mqtt_config, client_id)},
    {.info = {"broker-ca", "FILE",
              "the CA certificates that verify the broker (default: the system's)", LW_FOR_SERVE},
     .field_offset = offsetof(lw_mqtt_config, ca_path)}};

const lw_option_group lw_mqtt_options = {.config_size = sizeof(lw_mqtt_config), LW_SPECS(specs)};

/* The messages omit `url`, since it may contain a password. */
static lw_status parse_url(const char *url, lw_mqtt_endpoint *endpoint, lw_error *error) {
    endpoint->uses_tls = strncmp(url, "mqtts://", strlen("mqtts://")) == 0;
    if (!endpoint->uses_tls && strncmp(url, "mqtt://", strlen("mqtt://")) != 0 &&
        strncmp(url, "tcp://", strlen("tcp://")) != 0)
        return lw_fail(
            error, LW_BAD_CALL,
            "invalid scheme in --mqtt: expected mqtt://HOST[:PORT] or mqtts://HOST[:PORT]");
    const char *user = strstr(url, "://") + strlen("://");
    const char *user_end = strrchr(user, '@');
    if (user_end && !(endpoint->user = lw_copy_prefix(user, (size_t)(user_end - user))))
        return lw_fail_out_of_memory(error);
    if (user_end && strchr(endpoint->user, ':'))
        return lw_fail(error, LW_BAD_CALL,
                       "--mqtt must not contain a password, which other users can see; set "
                       "LINEWISE_MQTT_PASSWORD instead");
    const char *host = user_end ? user_end + 1 : user;
    bool has_bracket = *host == '[';
    size_t length = strcspn(host + has_bracket, has_bracket ? "]" : ":/");
    lw_format_string(endpoint->host, sizeof endpoint->host, "%.*s", (int)length,
                     host + has_bracket);
    char *rest = (char *)host + has_bracket + length;
    rest += *rest == ']';
    long port = *rest == ':' ? strtol(rest + 1, &rest, 10) : endpoint->uses_tls ? 8883 : 1883;
    if (!length || port < 1 || port > 65535 || rest[*rest == '/'])
        return lw_fail(error, LW_BAD_CALL,
                       "invalid address '%s' in --mqtt: expected HOST[:PORT] with a port from 1 to "
                       "65535; specify the topic with --topic",
                       host);
    endpoint->port = (int)port;
    return LW_OK;
}

static bool is_mqtt_string(const char *text) {
    return *text && mosquitto_validate_utf8(text, (int)strlen(text)) == MOSQ_ERR_SUCCESS;
}

lw_status lw_mqtt_endpoint_init(lw_mqtt_endpoint *endpoint, const lw_mqtt_config *config,
                                const char *station_id, lw_error *error) {
    LW_TRY(parse_url(config->url, endpoint, error));
    if (config->ca_path && !endpoint->uses_tls)
        return lw_fail(error, LW_BAD_CALL,
                       "--broker-ca requires an --mqtt URL that starts with mqtts://");
    const char *client_id = config->client_id;
    if (client_id &&
        (strlen(client_id) >= sizeof endpoint->client_id || !is_mqtt_string(client_id)))
        return lw_fail(error, LW_BAD_CALL,
                       "--client-id must be UTF-8 text of 1 to %zu bytes; got %zu bytes",
                       sizeof endpoint->client_id - 1, strlen(client_id));
    lw_format_string(endpoint->client_id, sizeof endpoint->client_id,
                     client_id ? "%s" : "linewise%s", client_id ? client_id : station_id);
    if (config->share_group)
        lw_buffer_append_format(&endpoint->subscription, "$share/%s/", config->share_group);
    lw_buffer_append_string(&endpoint->subscription, config->filter);
    LW_TRY(lw_buffer_check_allocation(&endpoint->subscription, error));
    const char *subscription = endpoint->subscription.bytes;
    if (!is_mqtt_string(subscription) ||
        mosquitto_sub_topic_check(subscription) != MOSQ_ERR_SUCCESS)
        return lw_fail(error, LW_BAD_CALL,
                       "--topic and --share must give a valid MQTT topic filter; got '%s'",
                       subscription);
    if (!is_mqtt_string(config->reply_topic) ||
        mosquitto_pub_topic_check(config->reply_topic) != MOSQ_ERR_SUCCESS)
        return lw_fail(error, LW_BAD_CALL,
                       "--reply-topic must be a valid MQTT topic with no wildcard; got '%s'",
                       config->reply_topic);
    return LW_OK;
}

void lw_mqtt_endpoint_free(lw_mqtt_endpoint *endpoint) {
    free(endpoint->user);
    lw_buffer_free(&endpoint->subscription);
}
