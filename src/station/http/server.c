#include "station/http/server.h"

#include "base/file.h"
#include "data/table.h"
#include "platform/clock.h"
#include "platform/socket.h"
#include "platform/thread.h"
#include "station/http/authorization.h"
#include "station/http/routes.h"
#include "station/http/views.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONNECTIONS = 400,
    MAX_CONNECTIONS_PER_ADDRESS = 200,
    DEFAULT_PORT = 8642,
    MAX_PEM_BYTES = 1 << 20
};
/* The limit on the bodies of all requests together. */
static const size_t max_buffered_bytes = 8 * LW_MAX_MESSAGE_BYTES;
/* A client's deadline is extended by one second for each this many bytes. */
static const double min_bytes_per_second = 100e3;
static const double shutdown_timeout_seconds = 5;

static const lw_option_spec specs[] = {
    {.info = {"port", "N",
              "the port of the HTTP API and the dashboard (default 8642; 0 for any free one)",
              LW_FOR_SERVE | LW_FOR_DEMO},
     .type = LW_OPTION_INTEGER,
     .min_value = 0,
     .max_value = 65535,
     .field_offset = offsetof(lw_http_config, port)},
    {.info =
         {"address", "HOST",
          "the address to listen on (default 127.0.0.1); one that is not loopback requires a token",
          LW_FOR_SERVE},
     .default_value = "127.0.0.1",
     .field_offset = offsetof(lw_http_config, address)},
    {.info = {"token-file", "FILE",
              "the file with the token that clients must send (or set LINEWISE_TOKEN)",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_http_config, token_path)},
    {.info = {"certificate", "FILE", "serve HTTPS with this PEM certificate", LW_FOR_SERVE},
     .field_offset = offsetof(lw_http_config, certificate_path)},
    {.info = {"key", "FILE", "the certificate's private key, if it is in a separate file",
              LW_FOR_SERVE},
     .field_offset = offsetof(lw_http_config, key_path)},
    {.info = {"timeout", "SECONDS", "the time limit for a client to send a request (default 30)",
              LW_FOR_SERVE},
     .type = LW_OPTION_NUMBER,
     .min_value = 1,
     .max_value = 3600,
     .default_value = "30",
     .field_offset = offsetof(lw_http_config, timeout_seconds)}};

const lw_option_group lw_http_options = {.config_size = sizeof(lw_http_config), LW_SPECS(specs)};

/* libmicrohttpd's own timeout restarts with each byte, so it cannot stop a slow client. */
typedef struct {
    bool is_connected;
    int socket;
    _Atomic double deadline;
} http_client;

struct lw_http_server {
    lw_station *station;
    struct MHD_Daemon *daemon;
    lw_buffer token;
    lw_buffer certificate;
    lw_buffer key;
    double timeout_seconds;
    atomic_size_t buffered_bytes;
    atomic_size_t active_request_count;
    lw_mutex mutex; /* protects the allocation of `clients` */
    http_client clients[MAX_CONNECTIONS];
};

static void handle_connection_event(void *user_data, struct MHD_Connection *connection,
                                    void **state, enum MHD_ConnectionNotificationCode event) {
    lw_http_server *server = user_data;
    http_client *client = *state;
    lw_mutex_lock(&server->mutex);
    for (size_t i = 0; event == MHD_CONNECTION_NOTIFY_STARTED && !client && i < MAX_CONNECTIONS;
         i++)
        client = server->clients[i].is_connected ? NULL : &server->clients[i];
    if (client)
        client->is_connected = event == MHD_CONNECTION_NOTIFY_STARTED;
    if (client && client->is_connected) {
        client->socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        client->deadline = lw_get_monotonic_seconds() + server->timeout_seconds;
    }
    lw_mutex_unlock(&server->mutex);
    *state = client;
}

static http_client *get_client(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void lw_http_server_enforce_timeouts(lw_http_server *server) {
    double now = lw_get_monotonic_seconds();
    lw_mutex_lock(&server->mutex);
    for (http_client *client = server->clients; client < server->clients + MAX_CONNECTIONS;
         client++)
        if (client->is_connected && client->deadline < now) {
            lw_socket_shut_down(client->socket);
            client->deadline = INFINITY;
        }
    lw_mutex_unlock(&server->mutex);
}

typedef struct {
    lw_station *station;
    http_client *client;
    int64_t cursor;
    lw_buffer lines;
    size_t sent_length;
} record_stream;

static ssize_t read_record_stream(void *user_data, uint64_t position, char *buffer,
                                  size_t capacity) {
    (void)position;
    record_stream *stream = user_data;
    if (stream->sent_length == stream->lines.length) {
        stream->sent_length = 0;
        if (lw_read_records_csv(stream->station, &stream->cursor, &stream->lines, NULL) != LW_OK)
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t byte_count = lw_min(capacity, stream->lines.length - stream->sent_length);
    memcpy(buffer, stream->lines.bytes + stream->sent_length, byte_count);
    stream->sent_length += byte_count;
    stream->client->deadline = stream->client->deadline + (double)byte_count / min_bytes_per_second;
    return byte_count ? (ssize_t)byte_count : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_record_stream(void *user_data) {
    lw_buffer_free(&((record_stream *)user_data)->lines);
    free(user_data);
}

static struct MHD_Response *create_response(struct MHD_Connection *connection,
                                            lw_request_context *request) {
    if (!request->streams_records)
        return MHD_create_response_from_buffer(
            request->response_body.length, (void *)lw_buffer_get_string(&request->response_body),
            MHD_RESPMEM_PERSISTENT);
    record_stream *stream = lw_alloc_zeroed(1, sizeof *stream);
    if (stream)
        *stream = (record_stream){
            .station = request->station, .client = get_client(connection), .cursor = -1};
    struct MHD_Response *response =
        stream ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1 << 16, read_record_stream,
                                                   stream, free_record_stream)
               : NULL;
    if (!response)
        free(stream);
    return response;
}

static enum MHD_Result send_response(const lw_http_server *server,
                                     struct MHD_Connection *connection,
                                     lw_request_context *request) {
    struct MHD_Response *response = create_response(connection, request);
    if (!response)
        return MHD_NO;
    const char *headers[][2] = {
        {"Content-Type", request->content_type},
        {"Allow", request->allowed_methods},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy",
         strncmp(request->content_type, "text/html", strlen("text/html"))
             ? NULL
             : "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src "
               "data:; connect-src 'self'; frame-ancestors 'none'"},
        {"WWW-Authenticate",
         request->status_code == MHD_HTTP_UNAUTHORIZED ? "Basic realm=\"linewise\"" : NULL}};
    for (size_t i = 0; i < LW_COUNT(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    get_client(connection)->deadline = lw_get_monotonic_seconds() + server->timeout_seconds +
                                       (double)request->response_body.length / min_bytes_per_second;
    enum MHD_Result result = MHD_queue_response(connection, request->status_code, response);
    MHD_destroy_response(response);
    return result;
}

static void check_body_size(const lw_http_server *server, size_t size,
                            lw_request_context *request) {
    lw_error error;
    lw_error_set_message(&error, "the request body has %zu bytes; the limit is %zu MiB", size,
                         LW_MAX_MESSAGE_BYTES >> 20);
    if (size > LW_MAX_MESSAGE_BYTES)
        lw_set_error_response(request, MHD_HTTP_CONTENT_TOO_LARGE, error.message);
    else if (server->buffered_bytes > max_buffered_bytes || request->body.failed)
        lw_set_error_response(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                              "too many concurrent large requests; retry later");
}

static enum MHD_Result handle_request(void *user_data, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *bytes, size_t *byte_count, void **state) {
    (void)version;
    lw_http_server *server = user_data;
    lw_request_context *request = *state;
    http_client *client = get_client(connection);
    if (!request) {
        request = *state = client ? lw_alloc_zeroed(1, sizeof *request) : NULL;
        if (!request)
            return MHD_NO;
        server->active_request_count++;
        *request = (lw_request_context){.station = server->station, .method = method, .path = path};
        MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, "id", strlen("id"),
                                      &request->id, &request->id_length);
        MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, "recipe", strlen("recipe"),
                                      &request->recipe, &request->recipe_length);
        const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                                         MHD_HTTP_HEADER_CONTENT_LENGTH);
        client->deadline = lw_get_monotonic_seconds() + server->timeout_seconds;
        if (lw_authorize_request(connection, &server->token, request))
            check_body_size(server, length ? strtoull(length, NULL, 10) : 0, request);
        return request->status_code ? send_response(server, connection, request) : MHD_YES;
    }
    /* A body that is rejected midway is still read to its end, within its deadline. */
    if (*byte_count && !request->status_code) {
        size_t previous_length = request->body.length;
        lw_buffer_append_bytes(&request->body, bytes, *byte_count);
        server->buffered_bytes += request->body.length - previous_length;
        client->deadline = client->deadline + (double)*byte_count / min_bytes_per_second;
        if (request->body.length > LW_MAX_MESSAGE_BYTES || request->body.failed ||
            server->buffered_bytes > max_buffered_bytes)
            check_body_size(server, request->body.length, request);
    }
    if (*byte_count) {
        *byte_count = 0;
        return MHD_YES;
    }
    client->deadline = INFINITY;
    if (!request->status_code)
        lw_dispatch_request(request);
    return send_response(server, connection, request);
}

static void finish_request(void *user_data, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode termination_code) {
    (void)termination_code;
    lw_http_server *server = user_data;
    lw_request_context *request = lw_move_pointer(state);
    if (!request)
        return;
    get_client(connection)->deadline = lw_get_monotonic_seconds() + server->timeout_seconds;
    server->buffered_bytes -= request->body.length;
    server->active_request_count--;
    lw_buffer_free(&request->body);
    lw_buffer_free(&request->response_body);
    free(request);
}

static lw_status load_certificate(lw_http_server *server, const lw_http_config *config,
                                  lw_error *error) {
    if (!config->certificate_path)
        return config->key_path ? lw_fail(error, LW_BAD_CALL, "--key requires --certificate")
                                : LW_OK;
    LW_TRY(
        lw_file_read_prefix(config->certificate_path, MAX_PEM_BYTES, &server->certificate, error));
    return lw_file_read_prefix(config->key_path ? config->key_path : config->certificate_path,
                               MAX_PEM_BYTES, &server->key, error);
}

static lw_status open_listener(lw_http_server *server, const lw_http_config *config, int *listener,
                               lw_error *error) {
    unsigned port = config->port == LW_NONE ? DEFAULT_PORT : (unsigned)config->port;
    lw_socket_address address;
    if (!lw_resolve_address(config->address, port, &address))
        return lw_fail(error, LW_BAD_CALL,
                       "cannot resolve --address '%s': expected a host name or an IP address",
                       config->address);
    LW_TRY(lw_read_access_token(config->token_path, address.is_loopback, &server->token, error));
    if (!address.is_loopback && !server->certificate.length)
        lw_log_note(lw_station_get_context(server->station),
                    "with no --certificate, the token and the data are sent unencrypted");
    lw_short_string port_text = lw_format_short_number(port);
    *listener = lw_socket_listen(&address);
    return *listener >= 0 ? LW_OK : lw_fail_system_call(error, "listen on port", port_text.text);
}

/* The daemon takes ownership of `listener`. Leaves `server->daemon` NULL on failure. */
static void start_daemon(lw_http_server *server, int listener, bool uses_tls) {
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate.bytes},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.bytes},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END}};
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (uses_tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, handle_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS_PER_ADDRESS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)128 << 10, MHD_OPTION_NOTIFY_COMPLETED, finish_request, server,
        MHD_OPTION_NOTIFY_CONNECTION, handle_connection_event, server, MHD_OPTION_ARRAY,
        tls_options + (uses_tls ? 0 : LW_COUNT(tls_options) - 1), MHD_OPTION_END);
}

lw_status lw_http_server_start(lw_station *station, const lw_http_config *config,
                               lw_http_server **server, lw_error *error) {
    lw_http_server *created = lw_alloc_zeroed(1, sizeof *created);
    *server = created;
    if (!created)
        return lw_fail_out_of_memory(error);
    created->station = station;
    created->timeout_seconds = config->timeout_seconds;
    lw_mutex_init(&created->mutex);
    bool uses_tls = config->certificate_path != NULL;
    int listener;
    LW_TRY(load_certificate(created, config, error));
    LW_TRY(open_listener(created, config, &listener, error));
    start_daemon(created, listener, uses_tls);
    if (!created->daemon)
        return lw_fail(error, LW_BAD_DATA,
                       uses_tls ? "cannot start the HTTPS server: --certificate and --key must be "
                                  "a matching pair in PEM format"
                                : "cannot start the HTTP server");
    lw_log_note(lw_station_get_context(station),
                strchr(config->address, ':') ? "listening at %s://[%s]:%u/"
                                             : "listening at %s://%s:%u/",
                uses_tls ? "https" : "http", config->address,
                (unsigned)MHD_get_daemon_info(created->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return LW_OK;
}

void lw_http_server_stop(lw_http_server **server) {
    lw_http_server *stopped = lw_move_pointer(server);
    if (!stopped)
        return;
    if (stopped->daemon) {
        int listener = MHD_quiesce_daemon(stopped->daemon);
        double deadline = lw_get_monotonic_seconds() + shutdown_timeout_seconds;
        while (stopped->active_request_count && lw_get_monotonic_seconds() < deadline)
            lw_sleep_seconds(0.005);
        MHD_stop_daemon(stopped->daemon);
        lw_socket_close(listener);
    }
    lw_buffer_free(&stopped->token);
    lw_buffer_free(&stopped->certificate);
    lw_buffer_free(&stopped->key);
    lw_mutex_destroy(&stopped->mutex);
    free(stopped);
}
