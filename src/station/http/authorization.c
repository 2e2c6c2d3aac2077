#include "station/http/authorization.h"

#include "base/file.h"
#include "platform/socket.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_TOKEN_LENGTH = 12, MAX_TOKEN_LENGTH = 1024 };

lw_status lw_read_access_token(const char *path, bool is_loopback, lw_buffer *token,
                               lw_error *error) {
    const char *environment_token = getenv("LINEWISE_TOKEN");
    if (path)
        LW_TRY(lw_file_read_prefix(path, MAX_TOKEN_LENGTH, token, error));
    else
        lw_buffer_append_string(token, environment_token ? environment_token : "");
    LW_TRY(lw_buffer_check_allocation(token, error));
    token->length = strcspn(token->bytes, "\r\n");
    if (!path && !token->length)
        return is_loopback ? LW_OK
                           : lw_fail(error, LW_BAD_CALL,
                                     "an --address that is not loopback needs a token: set "
                                     "LINEWISE_TOKEN or --token-file");
    return token->length >= MIN_TOKEN_LENGTH
               ? LW_OK
               : lw_fail(error, LW_BAD_CALL, "the token must have at least %d characters; got %zu",
                         MIN_TOKEN_LENGTH, token->length);
}

/* Compares in a time that does not depend on where they differ. `credential` may be NULL. */
static bool matches_token(const char *credential, const lw_buffer *token) {
    size_t length = credential ? strlen(credential) : 0;
    unsigned difference = length != token->length;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(credential[i] ^ token->bytes[i % token->length]);
    return !difference;
}

static const char *get_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* A program sends a bearer token, and a browser the password of basic authentication. */
static bool has_valid_token(struct MHD_Connection *connection, const lw_buffer *token) {
    const char *credential = get_header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (credential && strncasecmp(credential, "Bearer ", strlen("Bearer ")) == 0)
        return matches_token(credential + strlen("Bearer "), token);
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(connection, &password);
    bool is_valid = matches_token(password, token);
    MHD_free(user);
    MHD_free(password);
    return is_valid;
}

/* With no token, only these Host names are accepted, which prevents DNS rebinding.
 */
static bool is_loopback_host(const char *host) {
    char name[64];
    lw_format_string(name, sizeof name, "%.*s",
                     (int)(*host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":")), host);
    return lw_matches_keyword(name, strlen(name), "localhost|[::1]") ||
           lw_is_ipv4_loopback_literal(name);
}

static bool is_cross_site_request(struct MHD_Connection *connection, const char *host,
                                  const lw_request_context *request) {
    const char *origin = get_header(connection, MHD_HTTP_HEADER_ORIGIN);
    const char *site = get_header(connection, "Sec-Fetch-Site");
    const char *scheme_end = origin ? strstr(origin, "://") : NULL;
    if (origin && (!host || !scheme_end || strcasecmp(scheme_end + strlen("://"), host) != 0))
        return true;
    /* A link to the dashboard may be followed. */
    return site && !lw_matches_keyword(site, strlen(site), "same-origin|none") &&
           strcmp(request->path, "/") != 0;
}

bool lw_authorize_request(struct MHD_Connection *connection, const lw_buffer *token,
                          lw_request_context *request) {
    const char *host = get_header(connection, MHD_HTTP_HEADER_HOST);
    if (!token->length && host && !is_loopback_host(host))
        lw_set_error_response(
            request, MHD_HTTP_FORBIDDEN,
            "with no token, the Host header must be localhost or a loopback address");
    else if (is_cross_site_request(connection, host, request))
        lw_set_error_response(request, MHD_HTTP_FORBIDDEN, "cross-site requests are forbidden");
    else if (token->length &&
             !lw_matches_keyword(request->path, strlen(request->path), "/health|/ready") &&
             !has_valid_token(connection, token))
        lw_set_error_response(request, MHD_HTTP_UNAUTHORIZED,
                              "missing or invalid token: send it as a bearer token or as the basic "
                              "authentication password");
    return !request->status_code;
}
