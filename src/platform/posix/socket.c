#include "platform/socket.h"

#include "platform/filesystem.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(struct sockaddr_storage) <= sizeof((lw_socket_address){0}.storage),
               "lw_socket_address is too small");

static bool is_ipv4_loopback(struct in_addr address) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool is_loopback(const struct sockaddr *address) {
    return address->sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr)
               : is_ipv4_loopback(((const struct sockaddr_in *)address)->sin_addr);
}

bool lw_resolve_address(const char *host, unsigned port, lw_socket_address *address) {
    char service[16];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *results;
    if (getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &results) != 0)
        return false;
    *address = (lw_socket_address){.is_loopback = is_loopback(results->ai_addr),
                                   .length = results->ai_addrlen};
    memcpy(address->storage, results->ai_addr, results->ai_addrlen);
    freeaddrinfo(results);
    return true;
}

bool lw_is_ipv4_loopback_literal(const char *text) {
    struct in_addr address;
    return inet_pton(AF_INET, text, &address) == 1 && is_ipv4_loopback(address);
}

int lw_socket_listen(const lw_socket_address *address) {
    struct sockaddr_storage native_address;
    memcpy(&native_address, address->storage, sizeof native_address);
    int listener = socket(native_address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (const struct sockaddr *)&native_address, (socklen_t)address->length) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        lw_close_descriptor(&listener);
    return listener;
}

bool lw_socket_is_readable(int socket) {
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) > 0;
}

bool lw_socket_wait(int socket, bool needs_write, int event, int timeout_milliseconds) {
    struct pollfd descriptors[] = {
        {.fd = socket, .events = (short)(POLLIN | (needs_write ? POLLOUT : 0))},
        {.fd = event, .events = POLLIN}};
    poll(descriptors, 2, timeout_milliseconds);
    return descriptors[1].revents != 0;
}

void lw_socket_shut_down(int socket) {
    shutdown(socket, SHUT_RDWR);
}

void lw_socket_close(int socket) {
    lw_close_descriptor(&socket);
}
