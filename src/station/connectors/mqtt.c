/* Messages from an MQTT broker into the inbox, and verdicts from the outbox back.
 *
 * libmosquitto queues its PUBACK before it delivers a message, and sends it with the next write.
 * So this file runs the network loop itself, and writes nothing between reading a message and
 * committing it to the inbox. If that commit fails, the client is destroyed with its PUBACKs
 * unsent, and the broker sends the messages again. */
#include "platform/clock.h"
#include "platform/event.h"
#include "platform/socket.h"
#include "station/connectors/mqtt_config.h"
#include "station/core/connector.h"
#include "station/core/deployment.h"
#include "station/core/inbox.h"
#include "station/core/outbox.h"
#include "station/core/verdicts.h"
#include "store/connector_state.h"

#include <mosquitto.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_READS_PER_COMMIT = 64,
    MAX_IN_FLIGHT = 20, /* libmosquitto's default; it would queue any more in memory */
    KEEP_ALIVE_SECONDS = 30,
    POLL_MILLISECONDS = 50,
    SUBSCRIPTION_REFUSED = 0x80
};
static const double flush_timeout_seconds = 2;
static const double handover_timeout_seconds = 5;
static const double handover_quiet_seconds = 0.3;

static const lw_component broker_component = {.name = "broker"};
static const lw_metric_spec qos0_metric = {
    .name = "qos0_messages", .help = "MQTT messages that arrived at QoS 0.", .is_counter = true};

/* The state that outlives a connection. */
typedef struct {
    lw_station *station;
    const lw_mqtt_config *config;
    lw_mqtt_endpoint endpoint;
    lw_string_set old_subscriptions;
    lw_output *output;
} mqtt_connector;

typedef struct {
    int packet_id;
    int64_t delivery;
    bool is_acknowledged;
} published_verdict;

/* Each connection has a new client, so that only the outbox resends verdicts. */
typedef struct {
    mqtt_connector *connector;
    struct mosquitto *client;
    size_t pending_request_count; /* SUBSCRIBE and UNSUBSCRIBE packets with no reply yet */
    int granted_qos;
    bool is_ready; /* the subscriptions are in place */
    lw_inbox_batch received;
    size_t received_qos0_count;
    double last_message_time;
    published_verdict in_flight[MAX_IN_FLIGHT]; /* in the order of delivery */
    size_t in_flight_count;
    bool has_backlog; /* the outbox may hold verdicts that were not published yet */
    lw_status status; /* of the callbacks */
    lw_error error;
} mqtt_connection;

static void free_connection(mqtt_connection *connection) {
    mosquitto_destroy(connection->client);
    lw_inbox_batch_free(&connection->received);
}

static lw_status check_result(int code, lw_error *error) {
    return code == MOSQ_ERR_SUCCESS ? LW_OK
                                    : lw_fail(error, LW_IO_FAILED, "%s", mosquitto_strerror(code));
}

static lw_status remove_subscription(mqtt_connection *connection, const char *filter,
                                     lw_error *error) {
    connection->pending_request_count++;
    return check_result(mosquitto_unsubscribe(connection->client, NULL, filter), error);
}

/* The new subscription comes first, so that no message falls between it and the old ones. */
static lw_status update_subscriptions(mqtt_connection *connection, bool has_session,
                                      lw_error *error) {
    const mqtt_connector *connector = connection->connector;
    connection->pending_request_count++;
    LW_TRY(check_result(
        mosquitto_subscribe(connection->client, NULL, connector->endpoint.subscription.bytes, 1),
        error));
    for (size_t i = 0; has_session && i < connector->old_subscriptions.count; i++)
        LW_TRY(remove_subscription(connection, lw_string_set_get(&connector->old_subscriptions, i),
                                   error));
    return LW_OK;
}

static void handle_connack(struct mosquitto *client, void *user_data, int code, int flags) {
    (void)client;
    mqtt_connection *connection = user_data;
    connection->status =
        code ? lw_fail(&connection->error, LW_IO_FAILED, "%s", mosquitto_connack_string(code))
             : update_subscriptions(connection, flags & 1, &connection->error);
}

static void handle_suback(struct mosquitto *client, void *user_data, int packet_id, int count,
                          const int *granted_qos) {
    (void)client;
    (void)packet_id;
    mqtt_connection *connection = user_data;
    connection->pending_request_count--;
    connection->granted_qos = count < 1 ? SUBSCRIPTION_REFUSED : *granted_qos;
    if (connection->granted_qos == SUBSCRIPTION_REFUSED)
        connection->status =
            lw_fail(&connection->error, LW_IO_FAILED, "the broker refused the subscription to %s",
                    connection->connector->config->filter);
}

static void handle_unsuback(struct mosquitto *client, void *user_data, int packet_id) {
    (void)client;
    (void)packet_id;
    ((mqtt_connection *)user_data)->pending_request_count--;
}

/* Returns the level of `topic` at the first wildcard of `subscription`, up to the topic's end, or
 * NULL if the topic does not match. */
static const char *match_topic(const char *subscription, const char *topic) {
    const char *filter = subscription;
    if (strncmp(filter, "$share/", strlen("$share/")) == 0) {
        filter += strlen("$share/");
        filter += strcspn(filter, "/");
        filter += *filter == '/';
    }
    bool matches = false;
    mosquitto_topic_matches_sub(filter, topic, &matches);
    return matches ? topic + lw_min(strcspn(filter, "+#"), strlen(topic)) : NULL;
}

/* The broker may have queued messages for an old subscription. If the store does not know that
 * one, the whole topic is used as the recipe, so that no model predicts the message by mistake. */
static void find_recipe(const mqtt_connector *connector, const char *topic,
                        char recipe[LW_NAME_SIZE]) {
    const char *level = match_topic(connector->endpoint.subscription.bytes, topic);
    for (size_t i = 0; !level && i < connector->old_subscriptions.count; i++)
        level = match_topic(lw_string_set_get(&connector->old_subscriptions, i), topic);
    lw_format_string(recipe, LW_NAME_SIZE, "%.*s",
                     (int)(level ? strcspn(level, "/") : strlen(topic)), level ? level : topic);
}

static void handle_message(struct mosquitto *client, void *user_data,
                           const struct mosquitto_message *message) {
    (void)client;
    mqtt_connection *connection = user_data;
    mqtt_connector *connector = connection->connector;
    size_t prefix_length = strlen(connector->config->reply_topic);
    bool is_verdict = strncmp(message->topic, connector->config->reply_topic, prefix_length) == 0 &&
                      strchr("/", message->topic[prefix_length]);
    if (is_verdict)
        return;
    char recipe[LW_NAME_SIZE];
    find_recipe(connector, message->topic, recipe);
    bool is_too_large = (size_t)message->payloadlen > LW_MAX_MESSAGE_BYTES;
    lw_inbox_message queued = {
        .time = lw_get_unix_seconds(),
        .source = "mqtt",
        .output = connector->output->name,
        .recipe = recipe,
        .is_retained = message->retain,
        .is_too_large = is_too_large,
        .content = {.bytes = message->payload,
                    .length = is_too_large ? 0 : (size_t)message->payloadlen}};
    if (!lw_inbox_batch_append(&connection->received, &queued))
        connection->status = lw_fail_out_of_memory(&connection->error);
    connection->received_qos0_count += message->qos == 0 && !message->retain;
    connection->last_message_time = lw_get_monotonic_seconds();
}

/* At QoS 1, libmosquitto calls this on PUBACK. */
static void handle_puback(struct mosquitto *client, void *user_data, int packet_id) {
    (void)client;
    mqtt_connection *connection = user_data;
    published_verdict *in_flight = connection->in_flight;
    for (size_t i = 0; i < connection->in_flight_count; i++)
        in_flight[i].is_acknowledged |= in_flight[i].packet_id == packet_id;
    while (connection->in_flight_count && in_flight->is_acknowledged) {
        lw_confirm_deliveries(connection->connector->output, in_flight->delivery);
        memmove(in_flight, in_flight + 1, --connection->in_flight_count * sizeof *in_flight);
    }
}

/* A broker that grants only QoS 0 disconnects a client that publishes at QoS 1. It gets each
 * verdict once per connection, and since it confirms none, they all stay in the outbox. */
static lw_status publish_delivery(mqtt_connection *connection, const lw_delivery *delivery,
                                  lw_error *error) {
    LW_AUTO(lw_buffer_free) lw_buffer topic = {0};
    LW_AUTO(lw_buffer_free) lw_buffer payload = {0};
    const char *recipe = delivery->recipe;
    bool is_topic_level = *recipe && !strpbrk(recipe, "+#/") &&
                          mosquitto_validate_utf8(recipe, (int)strlen(recipe)) == MOSQ_ERR_SUCCESS;
    lw_buffer_append_format(&topic, is_topic_level ? "%s/%s" : "%s",
                            connection->connector->config->reply_topic, recipe);
    lw_format_json_array(delivery->verdicts, &payload);
    LW_TRY(lw_buffer_check_allocation(&topic, error));
    LW_TRY(lw_buffer_check_allocation(&payload, error));
    int packet_id;
    LW_TRY(check_result(mosquitto_publish(connection->client, &packet_id, topic.bytes,
                                          (int)payload.length, payload.bytes,
                                          connection->granted_qos > 0, false),
                        error));
    if (connection->granted_qos > 0)
        connection->in_flight[connection->in_flight_count++] =
            (published_verdict){.packet_id = packet_id, .delivery = delivery->number};
    connection->connector->output->last_sent = delivery->number;
    return LW_OK;
}

static bool can_publish(const mqtt_connection *connection) {
    return connection->is_ready && connection->has_backlog &&
           connection->in_flight_count < MAX_IN_FLIGHT && !mosquitto_want_write(connection->client);
}

static lw_status publish_verdicts(mqtt_connection *connection, lw_error *error) {
    const mqtt_connector *connector = connection->connector;
    LW_AUTO(lw_delivery_batch_free) lw_delivery_batch batch = {0};
    LW_TRY(lw_read_deliveries(connector->station, connector->output,
                              MAX_IN_FLIGHT - connection->in_flight_count, &batch, error));
    connection->has_backlog = batch.delivery_count > 0;
    for (size_t i = 0; i < batch.delivery_count; i++)
        LW_TRY(publish_delivery(connection, &batch.deliveries[i], error));
    return check_result(mosquitto_loop_write(connection->client, 1), error);
}

static lw_status receive_messages(mqtt_connection *connection, lw_error *error) {
    lw_station *station = connection->connector->station;
    int socket = mosquitto_socket(connection->client);
    lw_status read_status = LW_OK;
    for (int i = 0; i < MAX_READS_PER_COMMIT && read_status == LW_OK &&
                    connection->status == LW_OK && lw_socket_is_readable(socket);
         i++)
        read_status = check_result(mosquitto_loop_read(connection->client, 1), error);
    if (connection->status != LW_OK)
        return lw_fail(error, connection->status, "%s", connection->error.message);
    if (connection->received.message_count)
        LW_TRY(lw_submit_messages(station, &connection->received, error));
    lw_inbox_batch_free(&connection->received);
    lw_increment_counter(station, &qos0_metric, connection->received_qos0_count);
    connection->received_qos0_count = 0;
    return read_status;
}

static void report_subscription(const mqtt_connection *connection) {
    const mqtt_connector *connector = connection->connector;
    const lw_mqtt_endpoint *endpoint = &connector->endpoint;
    lw_set_health_fault(
        connector->station, &broker_component,
        connection->granted_qos > 0
            ? NULL
            : "the broker grants only QoS 0, at which parts and verdicts can be lost; "
              "allow QoS 1");
    lw_log_note(lw_station_get_context(connector->station), "subscribed to %s at %s:%d as %s",
                connector->config->filter, endpoint->host, endpoint->port, endpoint->client_id);
}

/* One iteration of the network loop. Waits for POLL_MILLISECONDS at most. */
static lw_status exchange_packets(mqtt_connection *connection, lw_error *error) {
    struct mosquitto *client = connection->client;
    int event = connection->connector->output->event;
    if (lw_socket_wait(mosquitto_socket(client), mosquitto_want_write(client), event,
                       can_publish(connection) ? 0 : POLL_MILLISECONDS))
        connection->has_backlog |= lw_event_wait(event, 0);
    LW_TRY(receive_messages(connection, error));
    LW_TRY(check_result(mosquitto_loop_write(client, 1), error));
    if (!connection->is_ready && connection->granted_qos >= 0 &&
        !connection->pending_request_count) {
        connection->is_ready = true;
        report_subscription(connection);
    }
    if (can_publish(connection))
        LW_TRY(publish_verdicts(connection, error));
    return check_result(mosquitto_loop_misc(client), error);
}

/* The broker continues to assign messages to an absent member of a shared subscription, so a member
 * unsubscribes, and then predicts the messages that it was assigned already. */
static lw_status leave_group(mqtt_connection *connection, lw_error *error) {
    const mqtt_connector *connector = connection->connector;
    double deadline = lw_get_monotonic_seconds() + handover_timeout_seconds;
    /* Each PUBACK can release another queued message, so repeat until a round trip brings none. */
    double request_time;
    do {
        request_time = lw_get_monotonic_seconds();
        LW_TRY(remove_subscription(connection, connector->endpoint.subscription.bytes, error));
        while (connection->pending_request_count && lw_get_monotonic_seconds() < deadline)
            LW_TRY(exchange_packets(connection, error));
    } while (connection->last_message_time >= request_time &&
             lw_get_monotonic_seconds() < deadline);
    while (lw_get_monotonic_seconds() < deadline &&
           (lw_get_monotonic_seconds() - connection->last_message_time < handover_quiet_seconds ||
            !lw_is_inbox_empty(connector->station)))
        LW_TRY(exchange_packets(connection, error));
    return LW_OK;
}

static lw_status close_connection(mqtt_connection *connection, lw_error *error) {
    lw_station *station = connection->connector->station;
    if (!connection->pending_request_count && connection->granted_qos < 0)
        return LW_OK; /* the broker has not accepted the connection */
    if (connection->connector->config->share_group)
        LW_TRY(leave_group(connection, error));
    lw_close_inbox(station);
    double deadline = lw_get_monotonic_seconds() + flush_timeout_seconds;
    while (!lw_has_inbox_stopped(station) && lw_get_monotonic_seconds() < deadline)
        LW_TRY(exchange_packets(connection, error));
    connection->has_backlog = true;
    while ((connection->has_backlog || connection->in_flight_count) &&
           lw_get_monotonic_seconds() < deadline)
        LW_TRY(exchange_packets(connection, error));
    LW_TRY(check_result(mosquitto_disconnect(connection->client), error));
    return check_result(mosquitto_loop_write(connection->client, 1), error);
}

/* Returns when the connection fails or the station stops. */
static lw_status run_connection(mqtt_connection *connection, lw_error *error) {
    const mqtt_connector *connector = connection->connector;
    lw_rewind_output(connector->output);
    LW_TRY(check_result(mosquitto_connect_async(connection->client, connector->endpoint.host,
                                                connector->endpoint.port, KEEP_ALIVE_SECONDS),
                        error));
    while (!lw_station_is_stopping(connector->station))
        LW_TRY(exchange_packets(connection, error));
    return close_connection(connection, error);
}

/* The session is persistent, so a station that starts again gets what was published meanwhile. */
static lw_status create_client(mqtt_connection *connection, lw_error *error) {
    const lw_mqtt_endpoint *endpoint = &connection->connector->endpoint;
    const char *ca_path = connection->connector->config->ca_path;
    struct mosquitto *client = mosquitto_new(endpoint->client_id, false, connection);
    connection->client = client;
    if (!client)
        return lw_fail_out_of_memory(error);
    mosquitto_threaded_set(client, true); /* packets are then only queued until the next write */
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_with_flags_callback_set(client, handle_connack);
    mosquitto_subscribe_callback_set(client, handle_suback);
    mosquitto_unsubscribe_callback_set(client, handle_unsuback);
    mosquitto_message_callback_set(client, handle_message);
    mosquitto_publish_callback_set(client, handle_puback);
    const char *password = endpoint->user ? getenv("LINEWISE_MQTT_PASSWORD") : NULL;
    LW_TRY(check_result(mosquitto_username_pw_set(client, endpoint->user, password), error));
    if (endpoint->uses_tls && mosquitto_tls_set(client, ca_path, ca_path ? NULL : "/etc/ssl/certs",
                                                NULL, NULL, NULL) != MOSQ_ERR_SUCCESS)
        return lw_fail(error, LW_IO_FAILED, "cannot read %s",
                       ca_path ? ca_path : "the system's certificates");
    return LW_OK;
}

static lw_status validate_shared_subscription(lw_station *station, lw_error *error) {
    lw_deployment *deployment;
    for (size_t i = 0; (deployment = lw_get_deployment(station, i)); i++) {
        LW_AUTO(lw_release_version)
        lw_model_version *version = lw_acquire_version(station, deployment);
        if (version->model->inference.schema.kind == LW_INPUT_SERIES)
            return lw_fail(error, LW_BAD_CALL,
                           "the forecast '%s' cannot be used with --share: one station must hold "
                           "each machine's whole history",
                           deployment->name);
    }
    return LW_OK;
}

static lw_status open_connector(const lw_connector_instance *instance, lw_error *error) {
    mqtt_connector *connector = instance->state;
    lw_station *station = instance->station;
    const lw_mqtt_config *config = instance->config;
    connector->station = station;
    connector->config = config;
    mosquitto_lib_init();
    if (config->share_group)
        LW_TRY(validate_shared_subscription(station, error));
    LW_TRY(lw_mqtt_endpoint_init(&connector->endpoint, config, lw_station_get_id(station), error));
    /* Invalid credentials or certificates must stop the station, instead of being retried. */
    LW_AUTO(free_connection) mqtt_connection trial_connection = {.connector = connector};
    LW_TRY(create_client(&trial_connection, error));
    LW_TRY(lw_open_output(station, "mqtt", &connector->output, error));
    lw_store *store = lw_station_get_store(station, LW_WRITER_CONNECTION);
    lw_store_begin_transaction(store, LW_STORE_WRITE);
    lw_store_record_subscription(store, connector->endpoint.subscription.bytes,
                                 &connector->old_subscriptions);
    LW_TRY(lw_store_end_transaction(store, error));
    /* A migrated store does not know that it has subscribed to the same filter without a group. */
    if (config->share_group &&
        lw_string_set_add(&connector->old_subscriptions, config->filter) == LW_NONE)
        return lw_fail_out_of_memory(error);
    return LW_OK;
}

static lw_status run_broker_session(const lw_connector_instance *instance, lw_error *error) {
    mqtt_connector *connector = instance->state;
    LW_AUTO(free_connection)
    mqtt_connection connection = {.connector = connector, .granted_qos = -1, .has_backlog = true};
    lw_error reason;
    lw_status status = create_client(&connection, &reason);
    if (status == LW_OK)
        status = run_connection(&connection, &reason);
    return status == LW_OK
               ? LW_OK
               : lw_fail(error, status,
                         "the connection to the broker at %s:%d is retried every second: %s",
                         connector->endpoint.host, connector->endpoint.port, reason.message);
}

static void close_connector(const lw_connector_instance *instance) {
    mqtt_connector *connector = instance->state;
    lw_mqtt_endpoint_free(&connector->endpoint);
    lw_string_set_free(&connector->old_subscriptions);
    mosquitto_lib_cleanup();
}

const lw_connector lw_mqtt_connector = {.name = "mqtt",
                                        .option_group = &lw_mqtt_options,
                                        .state_size = sizeof(mqtt_connector),
                                        .component = &broker_component,
                                        .metrics = &qos0_metric,
                                        .metric_count = 1,
                                        .initial_fault = "the broker has not responded yet",
                                        .reconnect_seconds = 1,
                                        .open_instance = open_connector,
                                        .run_session = run_broker_session,
                                        .close_instance = close_connector};
