/* TCP addresses and sockets. A socket is an int, and -1 means none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An IPv4 or IPv6 address with a port. Only `is_loopback` is public. */
typedef struct {
    bool is_loopback;
    uint64_t storage[16];
    size_t length;
} lw_socket_address;

/* Writes the first address of `host`, a name or a literal, with `port`. Returns false if it has
 * none. */
bool lw_resolve_address(const char *host, unsigned port, lw_socket_address *address);
/* Tests whether `text` is a dotted IPv4 address in 127.0.0.0/8. Resolves no name. */
bool lw_is_ipv4_loopback_literal(const char *text);

/* Returns a non-blocking socket that listens on `address`. On failure, returns -1 and sets errno.
 */
int lw_socket_listen(const lw_socket_address *address);
/* Tests, without blocking, whether a read would return data, the end of the stream or an error. */
bool lw_socket_is_readable(int socket);
/* Waits up to `timeout_milliseconds` until `socket` is readable, or writable if `needs_write`, or
 * until `event` (see event.h) is set. Returns whether the event is set, and does not reset it. */
bool lw_socket_wait(int socket, bool needs_write, int event, int timeout_milliseconds);
/* Ends both directions of a connection, which wakes the threads that wait on it. It stays open. */
void lw_socket_shut_down(int socket);
/* Closes `socket`. */
void lw_socket_close(int socket);
